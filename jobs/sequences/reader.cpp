#include "reader.hpp"

#include <faro/text.hpp>

#include <algorithm>
#include <array>

namespace {

using faro::Line;
using faro::LineReader;
using faro::Split;

constexpr std::string_view fasta_format = "FASTA";
constexpr std::string_view fastq_format = "FASTQ";
constexpr std::string_view wrapped_fastq_format = "wrapped FASTQ";

bool is_fasta_header(std::string_view line) {
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);  // From concatenated files.
  line = faro::trim(line);
  return line.starts_with('>') || line.starts_with(';');
}

/// Appends the bases of a FASTA line, without the blanks that may group them.
void append_bases(Split& split, const Line& line, std::string& bases) {
  if (line.text.starts_with('@')) {
    throw faro::Error(split.path + ", " + split.line_at(line.offset) +
                      ": a FASTQ record cannot follow FASTA records in one file");
  }
  for (const std::string_view group : faro::words(line.text)) bases += group;
}

/// A window belongs to the split that holds the line on which it starts.
void read_fasta(Split& split, std::size_t overlap, const SequenceReader::Map& map) {
  constexpr std::size_t chunk_size = 1 << 16;
  LineReader lines(split);
  std::string bases;
  Line line;
  while (lines.next(line)) {
    const bool is_header = is_fasta_header(line.text);
    if (!is_header) append_bases(split, line, bases);
    if (!is_header && bases.size() < chunk_size) continue;
    if (!bases.empty()) map(bases);
    bases.erase(0, is_header ? bases.size() : bases.size() - overlap);
  }
  if (bases.empty()) return;
  const std::size_t required_size = bases.size() + overlap;
  while (bases.size() < required_size && lines.next_in_file(line) && !is_fasta_header(line.text))
    append_bases(split, line, bases);
  map(std::string_view(bases).substr(0, required_size));
}

/// Throws if many of the next letters are amino acids that are not IUPAC nucleotide codes.
void check_nucleotides(Split& file, LineReader& lines) {
  constexpr std::size_t sample_size = 10'000;
  std::string letters;
  for (Line line; letters.size() < sample_size && lines.next(line);) {
    if (!is_fasta_header(line.text)) append_bases(file, line, letters);
  }
  const auto amino_acid_count = std::count_if(letters.begin(), letters.end(), [](char letter) {
    return std::string_view("EFILPQefilpq").find(letter) != std::string_view::npos;
  });
  if (10 * amino_acid_count > std::ssize(letters))
    throw faro::Error(file.path + " holds protein sequences; expected DNA or RNA");
}

class FastqParser {
 public:
  std::string bases;
  std::uint64_t start = 0;
  bool is_wrapped = false;  ///< Whether a record read so far had more than four lines.

  FastqParser(Split& split, std::uint64_t offset) : split_(split), lines_(split, offset) {}

  bool next() {
    Line line;
    do {
      if (!lines_.next_in_file(line)) return false;
    } while (faro::trim(line.text).empty());
    start = line.offset;
    if (!line.text.starts_with('@')) throw_format_error("a FASTQ record must start with @");

    std::size_t line_count = 0;
    for (bases.clear(); !(line = read_record_line()).text.starts_with('+'); ++line_count) {
      bases += faro::trim(line.text);
      if (bases.size() > split_.options.record_limit)
        throw_format_error("the read is longer than the limit on a record's size");
    }
    std::size_t quality_count = 0;
    for (; quality_count < bases.size(); ++line_count)
      quality_count += faro::trim(read_record_line().text).size();
    if (quality_count != bases.size()) throw_format_error("the read has more qualities than bases");
    is_wrapped = is_wrapped || line_count > 2;
    return true;
  }

  [[noreturn]] void throw_format_error(const std::string& reason) const {
    throw faro::Error(split_.path + ", " + split_.line_at(start) + ": " + reason);
  }

 private:
  Line read_record_line() {
    Line line;
    if (!lines_.next_in_file(line)) throw_format_error("the file ends inside this FASTQ record");
    return line;
  }

  Split& split_;
  LineReader lines_;
};

/// A line of qualities may start with @ too, but then the second line after it holds bases.
std::optional<std::uint64_t> find_first_fastq_record(Split& split) {
  if (split.begin == 0) return 0;
  LineReader lines(split);
  std::array<std::optional<std::uint64_t>, 2> candidates;  // The two lines before this one.
  for (Line line; lines.next_in_file(line);) {
    if (candidates[0] && line.text.starts_with('+')) return candidates[0];
    candidates = {candidates[1],
                  line.text.starts_with('@') ? std::optional(line.offset) : std::nullopt};
  }
  return std::nullopt;
}

bool has_wrapped_records(Split& file) {
  constexpr int sample_size = 200;
  FastqParser sample(file, 0);
  for (int i = 0; i < sample_size && sample.next();) ++i;
  return sample.is_wrapped;
}

void read_fastq(Split& split, bool is_wrapped, const SequenceReader::Map& map) {
  // The start of a wrapped record cannot be detected, so the first split reads the whole file.
  if (is_wrapped && split.begin != 0) return;
  const std::optional<std::uint64_t> first_offset = find_first_fastq_record(split);
  if (!first_offset || *first_offset >= split.end) return;
  // The record after the split's last is read too: if it is corrupt, the next split skips it.
  const std::uint64_t end = is_wrapped ? Split::end_of_item : split.end;
  for (FastqParser records(split, *first_offset); records.next();) {
    if (records.is_wrapped && !is_wrapped)
      records.throw_format_error("this record has more than four lines, unlike the first ones");
    if (records.start >= end) break;
    map(records.bases);
  }
}

}  // namespace

std::string SequenceReader::detect_format(Split& file) {
  LineReader lines(file);
  for (Line line; lines.next(line);) {
    if (line.text.starts_with('@'))
      return std::string(has_wrapped_records(file) ? wrapped_fastq_format : fastq_format);
    if (is_fasta_header(line.text)) break;
    if (!faro::trim(line.text).empty())
      throw faro::Error(file.path + " is neither FASTA nor FASTQ: it starts with " +
                        faro::quote(line.text));
  }
  check_nucleotides(file, lines);
  return std::string(fasta_format);
}

void SequenceReader::inspect(faro::InputFiles& files) const {
  for (std::size_t index = 0; index < files.size(); ++index)
    files.set_metadata(index, detect_format(*files.open(index)));
}

void SequenceReader::read(Split& split, const Map& map) const {
  if (split.metadata == fasta_format) return read_fasta(split, overlap, map);
  read_fastq(split, split.metadata == wrapped_fastq_format, map);
}
