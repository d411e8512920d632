// A record reader for FASTA and FASTQ, on Faro's public API alone.
#pragma once

#include <faro/lines.hpp>

#include <array>
#include <functional>

/// Calls `map(std::string_view bases, out)`. A long sequence is passed in chunks that share
/// `overlap` bases, so that each window of `overlap` + 1 bases is in exactly one chunk.
struct SequenceReader {
  static constexpr bool splittable = true;
  static constexpr std::array options{faro::InputOption::encoding};
  std::size_t overlap = 0;

  /// The metadata of a file: its format. Throws Error if it is not nucleotide FASTA or FASTQ.
  static std::string detect_format(faro::Split& file);
  void inspect(faro::InputFiles& files) const;

  using Map = std::function<void(std::string_view bases)>;
  void read(faro::Split& split, const Map& map) const;
};
