#include "formats/jsonl/jsonl_table.hpp"

#include <filesystem>

#include "codec/codec.hpp"
#include "formats/jsonl/schema_inference.hpp"
#include "io/scan_reader.hpp"
#include "util/byte_reader.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

class JsonLinesTableFormat final : public TableFormat {
  std::string_view get_name() const override { return "jsonl"; }

  bool detect(Split& file) const override {
    std::filesystem::path path = to_lower(file.path);
    if (find_codec_for_path(file.path) != nullptr) path = path.stem();
    const std::filesystem::path extension = path.extension();
    if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json") return true;
    if (extension == ".csv" || extension == ".tsv") return false;

    ByteReader text(file.open_text(0), file.path);
    std::string_view start = text.peek(256);
    if (start.starts_with(utf8_bom)) start.remove_prefix(utf8_bom.size());
    start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
    return start.starts_with("{}") ||
           (start.starts_with('{') && trim(start.substr(1)).starts_with('"'));
  }

  TableSchema read_schema(InputFiles& files, const TableFormatOptions& options) const override {
    return infer_json_schema(files, options.types);
  }

  std::unique_ptr<TableReader> make_reader(const TableScan& scan) const override {
    return std::make_unique<ScanReader>(scan, scan_json_lines, /*is_text=*/true);
  }
};

}  // namespace

std::unique_ptr<const TableFormat> make_jsonl_table_format() {
  return std::make_unique<JsonLinesTableFormat>();
}

}  // namespace faro
