#include <faro/table_format_options.hpp>
#include <faro/table_syntax.hpp>

namespace faro {

void TableInputParameters::add_parameters(Parameters& parameters) {
  parameters.add("--types", types,
                 "Column types that replace the inferred ones, as in zip:text,price:decimal(9,2)");
  parameters.add("--input-format", options.format,
                 "csv, jsonl, parquet or hdf5 (default: detect it)");
  parameters.add("--group", options.group, "The HDF5 group or compound dataset to read");
  parameters.add("--keep-blank-rows", options.keeps_blank_rows,
                 "Read a CSV row of empty fields as nulls, and do not skip it");
  parameters.add("decimal_mark", options.csv.decimal_mark,
                 "In CSV: point or comma (default: detect it)");
  parameters.add("date_order", options.csv.date_order,
                 "In CSV: dmy or mdy, for dates such as 1/2/2024 (default: detect it)");
}

TableFormatOptions TableInputParameters::get_options() const {
  TableFormatOptions typed_options = options;
  typed_options.types = parse_option("--types", types, parse_schema);
  return typed_options;
}

}  // namespace faro
