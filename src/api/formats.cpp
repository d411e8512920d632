#include "api/formats.hpp"

#include "formats/csv/csv_format.hpp"
#include "formats/hdf5/hdf5_format.hpp"
#include "formats/jsonl/jsonl_format.hpp"
#include "formats/parquet/parquet_format.hpp"
#include "formats/sequence_file/sequence_file_format.hpp"
#include "formats/text/text_format.hpp"

namespace faro {

FormatRegistry make_format_registry(const FormatOptions& options) {
  return {{std::string(Format::text.name), make_text_format()},
          {std::string(Format::csv.name), make_csv_format()},
          {std::string(Format::jsonl.name), make_jsonl_format()},
          {std::string(Format::parquet.name), make_parquet_format()},
          {std::string(Format::seq.name), make_sequence_file_format()},
          {std::string(Format::hdf5.name), make_hdf5_format(options.hdf5_fixed_strings)}};
}

}  // namespace faro
