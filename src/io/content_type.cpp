#include "io/content_type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "codec/codec.hpp"
#include "codec/compression_detection.hpp"
#include "codec/text_encoding.hpp"

namespace faro {
namespace {

using namespace std::string_view_literals;

struct BinaryFormat {
  std::string_view description;
  std::string_view fix;
};

struct BinarySignature {
  std::string_view pattern;  // A question mark matches any byte.
  BinaryFormat format;
  /// For a pattern that text could start with: one of this many following bytes must be a control
  /// character.
  std::size_t control_window_size = 0;
};

constexpr std::string_view extract_fix = "extract its files first";
constexpr std::string_view export_fix = "export its data as CSV or text first";
constexpr std::string_view exclude_fix = "remove it from the input";
constexpr std::string_view cat_fix = "`faro cat` prints it as text";

constexpr BinaryFormat tar_format{"a tar archive", extract_fix};
constexpr BinaryFormat hdf5_format{"an HDF5 or NetCDF-4 file",
                                   "use an HDF5 job such as h5-stats, or print a result of Faro as "
                                   "text with `faro cat`"};
constexpr BinaryFormat zip_format{"a zip archive or a spreadsheet",
                                  "extract its files, or save it as CSV"};
constexpr BinaryFormat parquet_format{
    "a Parquet file", "use a table command such as select, or print it as CSV with `faro cat`"};
constexpr BinaryFormat netcdf_format{"a NetCDF classic file",
                                     "convert it with `nccopy -k nc4` for an HDF5 job"};
constexpr BinaryFormat arrow_stream_format{"an Arrow stream", export_fix};
constexpr BinaryFormat pdf_format{"a PDF document", "extract its text first"};
constexpr BinaryFormat r_data_format{"an R data file", export_fix};
constexpr BinaryFormat pickle_format{"a Python pickle", export_fix};

constexpr BinarySignature binary_signatures[] = {
    {hdf5_magic, hdf5_format},
    {"\x0E\x03\x13\x01", {"an HDF4 file", export_fix}},
    {"CDF\x01", netcdf_format},
    {"CDF\x02", netcdf_format},
    {"CDF\x05", netcdf_format},
    {sequence_file_magic, {"a SequenceFile", cat_fix}},
    {"SEQ", {"a SequenceFile of an unsupported version", export_fix}, 1},
    {"RCF\x01", {"an RCFile", export_fix}},
    {"PAR1\x15", parquet_format},
    {"PAR1\0\0"sv, parquet_format},
    {"PARE??\0\0"sv, parquet_format},
    {"Obj\x01", {"an Avro file", export_fix}},
    {"ORC", {"an ORC file", export_fix}, 8},
    {"ARROW1\0\0"sv, {"an Arrow (Feather) file", export_fix}},
    // The continuation marker, the metadata size, and the root offset of Arrow's or Polars' writer.
    {"\xFF\xFF\xFF\xFF???\0\x10\0\0\0"sv, arrow_stream_format},
    {"\xFF\xFF\xFF\xFF???\0\x04\0\0\0"sv, arrow_stream_format},
    {"FEA1", {"a Feather file", export_fix}, 4},
    {"SQLite format 3\0"sv, {"an SQLite database", export_fix}},
    {"????????DUCK?\0\0\0"sv, {"a DuckDB database", export_fix}},
    {"\x93NUMPY", {"a NumPy array", export_fix}},
    {"\x80\x04\x95?????\0\0\0"sv, pickle_format},
    {"\x80\x05\x95?????\0\0\0"sv, pickle_format},
    {"X\n\0\0\0?\0"sv, r_data_format},
    {"RDX?\nX\n\0"sv, r_data_format},
    {"MATLAB 5.0 MAT-file", {"a MATLAB file", export_fix}, 128},
    {"<stata_dta><header>", {"a Stata file", export_fix}},
    {"$FL?@(#)", {"an SPSS file", export_fix}},
    {"BAM\x01", {"a BAM file", "convert it with `samtools view` or `samtools fastq`"}},
    {"CRAM", {"a CRAM file", "convert it with `samtools view` or `samtools fastq`"}, 1},
    {"BCF\x02", {"a BCF file", "convert it with `bcftools view`"}},
    {"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1",
     {"an Excel 97-2003 workbook or another OLE document", "save it as CSV or text"}},
    {"%PDF-?.?\n", pdf_format},
    {"%PDF-?.?\r", pdf_format},
    {"PK\x03\x04", zip_format},
    {"PK\x05\x06", zip_format},
    {"PK\x07\x08", zip_format},
    {"7z\xBC\xAF\x27\x1C", {"a 7z archive", extract_fix}},
    {"Rar!\x1A\x07", {"a RAR archive", extract_fix}},
    {"!<arch>\n", {"an ar archive", extract_fix}},
    {"\x89PNG\r\n\x1A\n", {"a PNG image", exclude_fix}},
    {"\xFF\xD8\xFF", {"a JPEG image", exclude_fix}, 2},
    {"GIF8?a", {"a GIF image", exclude_fix}, 7},
    {"\177ELF", {"an ELF binary", exclude_fix}, 1},
};

bool matches_signature(std::string_view prefix, const BinarySignature& signature) {
  const std::string_view pattern = signature.pattern;
  return prefix.size() >= pattern.size() &&
         std::equal(
             pattern.begin(), pattern.end(), prefix.begin(),
             [](char expected, char actual) { return expected == '?' || expected == actual; }) &&
         (signature.control_window_size == 0 ||
          has_binary_control(prefix.substr(pattern.size(), signature.control_window_size)));
}

/// The oldest tar format has no magic number, but all variants have the same header checksum: the
/// sum of the header's bytes, signed in some variants, with the checksum field taken as spaces.
bool starts_with_tar_header(std::string_view prefix) {
  constexpr std::size_t header_size = 512;
  constexpr std::size_t checksum_offset = 148;
  constexpr std::size_t checksum_size = 8;
  if (prefix.size() < header_size) return false;
  std::string header(prefix.substr(0, header_size));
  if (header.find('\0') == std::string::npos) return false;
  std::string_view digits = prefix.substr(checksum_offset, checksum_size);
  while (digits.starts_with(' ')) digits.remove_prefix(1);
  int stored_sum = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), stored_sum, 8);
  header.replace(checksum_offset, checksum_size, checksum_size, ' ');
  int unsigned_sum = 0;
  int signed_sum = 0;
  for (const char byte : header) {
    unsigned_sum += static_cast<unsigned char>(byte);
    signed_sum += static_cast<signed char>(byte);
  }
  return stored_sum > 0xFF && (stored_sum == unsigned_sum || stored_sum == signed_sum);
}

const BinaryFormat* detect_binary_format(std::string_view prefix) {
  if (starts_with_tar_header(prefix)) return &tar_format;
  for (const BinarySignature& signature : binary_signatures) {
    if (matches_signature(prefix, signature)) return &signature.format;
  }
  return has_hdf5_signature(prefix) ? &hdf5_format : nullptr;
}

[[noreturn]] void throw_compressed_content(const std::string& path,
                                           const DetectedCompression& compression) {
  if (const Codec* outer_codec = find_codec_for_path(path)) {
    throw Error(fmt::format(
        "{} is compressed twice: its {} data is compressed with {}; decompress it first", path,
        outer_codec->name, compression.name));
  }
  if (compression.extension.empty()) {
    throw Error(
        fmt::format("{} is compressed with {}, which Faro does not read; decompress it first", path,
                    compression.name));
  }
  throw Error(fmt::format(
      "{} is compressed with {}, but its name lacks the extension; decompress it, or rename it to "
      "end in {}",
      path, compression.name, compression.extension));
}

}  // namespace

bool has_hdf5_signature(std::string_view prefix) {
  // The file may start with a user block, whose size is a power of two.
  for (std::size_t offset = 0; offset < prefix.size(); offset = std::max(2 * offset, 512UL)) {
    if (prefix.substr(offset).starts_with(hdf5_magic)) return true;
  }
  return false;
}

bool is_parquet_content(std::string_view prefix) {
  const BinaryFormat* const format = detect_binary_format(prefix);
  return format != nullptr && format->description == parquet_format.description;
}

void check_text_content(std::string_view prefix, const std::string& path,
                        const std::string& encoding_option) {
  const bool is_whole_file = prefix.size() < content_prefix_size;
  prefix = prefix.substr(0, content_prefix_size);
  if (const BinaryFormat* format = detect_binary_format(prefix)) {
    throw Error(fmt::format("this job reads text, but {} is {}; {}", path, format->description,
                            format->fix));
  }
  if (const auto compression = detect_compression(prefix, is_whole_file))
    throw_compressed_content(path, *compression);
  if (const auto encoding = detect_undeclared_encoding(prefix, encoding_option);
      !encoding.empty()) {
    throw Error(
        fmt::format("{0} appears to be {1} text without a byte-order mark; specify --encoding {1}",
                    path, encoding));
  }
  if (const auto compression = detect_hadoop_framing(prefix, is_whole_file);
      compression && !is_wide_encoding(detect_encoding(prefix, encoding_option))) {
    throw_compressed_content(path, *compression);
  }
}

}  // namespace faro
