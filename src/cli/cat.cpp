#include "cli/cat.hpp"

#include "cli/subcommand.hpp"

#include <faro/sequence_files.hpp>

#include <CLI/CLI.hpp>

#include "comm/launcher.hpp"
#include "formats/csv/csv_format.hpp"
#include "formats/hdf5/dataset_printer.hpp"
#include "formats/hdf5/result_reader.hpp"
#include "formats/parquet/parquet_scan.hpp"
#include "io/content_type.hpp"
#include "io/file_split.hpp"
#include "io/result_layout.hpp"
#include "types/row_codec.hpp"
#include "util/exit_status.hpp"
#include "util/file.hpp"

namespace faro {
namespace {

void write_stdout(std::string_view text) {
  if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size())
    throw_errno("write", "standard output");
}

void print_bytes(ByteSource& source) {
  std::string chunk(1 << 18, '\0');
  while (const std::size_t size = source.read(chunk.data(), chunk.size()))
    write_stdout({chunk.data(), size});
}

void print_sequence_file(Split& file) {
  detail::SequenceRows reader(file);
  Buffer rows;
  Buffer text;
  while (reader.read_rows(rows) > 0) {
    text.clear();
    print_rows(reader.get_record_type(), rows.view(), text);
    write_stdout(text.view());
  }
}

/// Prints a CSV header unless the previous file had the same one.
void print_header(std::string_view header, std::string& previous_header) {
  if (header != previous_header) write_stdout(header);
  previous_header = header;
}

void print_parquet_file(Split& file, std::string& previous_header) {
  TableScan scan;
  const std::shared_ptr<const ParquetFile> metadata = read_parquet_metadata(file.path);
  for (const ParquetLeaf& leaf : metadata->leaves) scan.columns.push_back(leaf.column);
  const RowCodec codec(scan.columns);
  const std::unique_ptr<RowPrinter> printer =
      make_csv_format()->make_printer(make_record_type(scan.columns));
  Buffer rows;
  Buffer text;
  printer->print_header(text);
  print_header(text.view(), previous_header);
  scan_parquet(file, scan, [&](const RecordBatch& batch, const detail::RowLocator&) {
    rows.clear();
    text.clear();
    for (std::size_t row = 0; row < batch.row_count; ++row) codec.encode(rows, batch, row);
    printer->print_rows(rows.view(), batch.row_count, text);
    write_stdout(text.view());
  });
}

void print_csv_part(FileSplit& file, std::string& previous_header) {
  ByteReader text(file.open_text(0), file.path);
  std::string header;
  for (bool is_quoted = false; is_quoted || !header.ends_with('\n');) {
    header += text.read_exact(1);
    if (header.back() == '"') is_quoted = !is_quoted;
  }
  print_header(header, previous_header);
  print_bytes(text);
}

void print_file(FileSplit& file, const std::vector<std::string>& datasets, bool is_raw) {
  if (!datasets.empty()) return hdf5::print_datasets(file, datasets, is_raw, write_stdout);
  ByteReader bytes(file.open(0), file.path);
  const std::string_view magic_bytes = bytes.peek(hdf5_magic.size());
  if (magic_bytes.starts_with(hdf5_magic)) return hdf5::print_result(file.path, write_stdout);
  if (magic_bytes.starts_with(sequence_file_magic)) return print_sequence_file(file);
  print_bytes(*file.open_text(0));
}

}  // namespace

int run_cat(const std::vector<std::string>& arguments) {
  if (!is_first_process()) return exit_success;
  std::vector<std::string> paths;
  std::vector<std::string> datasets;
  bool is_raw = false;
  InputOptions options;
  CLI::App app(
      "Prints text, compressed files, SequenceFiles, Parquet files and HDF5 results as text.",
      "faro cat");
  app.add_option("paths", paths, "Files, directories, quoted globs and @lists")->required();
  app.add_option("--dataset", datasets, "Print this column of any HDF5 file; repeat it for more")
      ->allow_extra_args(false);
  app.add_flag("--raw", is_raw, "With --dataset: ignore _FillValue, scale_factor and so on")
      ->needs("--dataset");
  app.add_option("--encoding", options.encoding, "Convert text from this encoding");
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    ResultLayouts layouts;
    std::string csv_header;
    for (const InputItem& input : list_inputs(paths)) {
      FileSplit file(input, options);
      if (datasets.empty() && layouts.find_layout(file.path) == result_layout::csv_with_header) {
        print_csv_part(file, csv_header);
      } else if (datasets.empty() && is_parquet_file(file)) {
        print_parquet_file(file, csv_header);
      } else {
        csv_header.clear();
        print_file(file, datasets, is_raw);
      }
    }
    if (std::fflush(stdout) != 0) throw_errno("write", "standard output");
    return exit_success;
  } catch (...) {
    return report_subcommand_exception(app);
  }
}

}  // namespace faro
