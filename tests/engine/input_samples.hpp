// Random input files in several syntaxes, with the records that a reader must find in them.
//
// Each syntax has `make_reader`, `format_record` for what that reader passes to `map`, and
// `generate`, whose text has at least `size` bytes and, unless `long_record_size` is 0, some
// records of about that size.
#pragma once

#include <faro/csv.hpp>
#include <faro/faro.hpp>

#include "../../jobs/sequences/reader.hpp"
#include "support/random.hpp"

namespace input_samples {

using Records = std::vector<std::string>;

struct Document {
  std::string text;
  Records records;
};

inline std::string generate_text(Random& random, std::string_view alphabet, std::size_t size) {
  std::string text(size, ' ');
  for (char& character : text) character = alphabet[random.next_below(alphabet.size())];
  return text;
}

inline std::size_t pick_record_size(Random& random, std::size_t file_size,
                                    std::size_t long_record_size) {
  if (long_record_size != 0 && random.next_bernoulli(20))
    return long_record_size - random.next_below(1000);
  return random.next_below(std::min<std::size_t>(file_size / 10, 300));
}

struct LineSyntax {
  static constexpr bool is_text = true;
  static constexpr std::string_view bad_line = "this line is bad";

  static faro::Lines make_reader() { return {}; }

  static Records format_record(const faro::Line& line) {
    if (line.text == bad_line) throw faro::BadRecord("rejected by the mapper");
    return {std::to_string(line.offset) + ':' + std::string(line.text)};
  }

  static Document generate(Random& random, std::size_t size, std::size_t long_record_size) {
    Document document;
    while (document.text.size() < size) {
      std::string line =
          generate_text(random, "abc ", pick_record_size(random, size, long_record_size));
      if (document.text.ends_with('\r')) line += 'x';  // An LF would join that CR.
      document.records.push_back(std::to_string(document.text.size()) + ':' + line);
      document.text += line + random.choose({"\n", "\r\n", "\r"});
    }
    return document;
  }
};

/// The lines inside its quoted fields look like rows.
struct CsvSyntax {
  static constexpr bool is_text = true;

  static faro::Csv make_reader() { return {.header = true}; }

  static std::string format_fields(std::uint64_t offset, std::string_view id, std::string text) {
    std::replace(text.begin(), text.end(), '\n', '/');
    return std::to_string(offset) + ':' + std::string(id) + ':' + text;
  }

  static Records format_record(const faro::CsvRow& row) {
    return {format_fields(row.offset, row["id"], std::string(row["text"]))};
  }

  static Document generate(Random& random, std::size_t size, std::size_t long_record_size) {
    Document document{"id,text\n", {}};
    while (document.text.size() < size) {
      const std::size_t text_size = pick_record_size(random, size, long_record_size);
      const bool is_quoted = !random.next_bernoulli(3);
      std::string text = "a";
      while (text.size() < text_size)
        text += is_quoted ? random.choose({"\n7,b", "\n8,\"c\"", "def", "ghijklmnop"}) : "xyz";
      const std::string id = std::to_string(document.records.size());
      document.records.push_back(format_fields(document.text.size(), id, text));
      document.text += id + (is_quoted ? ",\"" : ",");
      for (const char character : text) document.text.append(character == '"' ? 2 : 1, character);
      document.text += is_quoted ? "\"\n" : "\n";
    }
    return document;
  }
};

/// The reader of kmer-count. The records are the k-mers that start with "AC".
struct SequenceSyntax {
  static constexpr bool is_text = true;
  static constexpr std::size_t kmer_size = 21;

  static SequenceReader make_reader() { return {kmer_size - 1}; }

  static Records format_record(std::string_view bases) {
    Records kmers;
    for (std::size_t start = 0; start + kmer_size <= bases.size(); ++start) {
      if (bases[start] == 'A' && bases[start + 1] == 'C')
        kmers.emplace_back(bases.substr(start, kmer_size));
    }
    return kmers;
  }

  static std::string add_sequence(Random& random, std::size_t max_size, Document& document) {
    std::string bases = generate_text(random, "ACGT", 1 + random.next_below(max_size));
    for (std::string& kmer : format_record(bases)) document.records.push_back(std::move(kmer));
    return bases;
  }
};

struct FastaSyntax : SequenceSyntax {
  static Document generate(Random& random, std::size_t size, std::size_t /*long_record_size*/) {
    Document document;
    while (document.text.size() < size) {
      const std::string bases = add_sequence(random, size / 4, document);
      const auto width = random.choose<std::size_t>({7, 60, 5000});
      document.text += ">ACGT sequence\n";
      for (std::size_t start = 0; start < bases.size(); start += width)
        document.text += bases.substr(start, width) + '\n';
    }
    return document;
  }
};

/// Its lines of qualities may start with @ or +.
struct FastqSyntax : SequenceSyntax {
  static Document generate(Random& random, std::size_t size, std::size_t /*long_record_size*/) {
    Document document;
    while (document.text.size() < size) {
      const std::string bases = add_sequence(random, 150, document);
      document.text +=
          "@read\n" + bases + "\n+\n" + generate_text(random, "@+I", bases.size()) + '\n';
    }
    return document;
  }
};

/// Records of a fixed size, with a user-defined reader that reads no byte outside them.
struct BinarySyntax {
  static constexpr bool is_text = false;
  static constexpr std::size_t record_size = 16;

  struct Reader {
    static constexpr bool splittable = true;

    static void read(faro::Split& split, auto&& map) {
      std::uint64_t offset = (split.begin + record_size - 1) / record_size * record_size;
      const std::unique_ptr<faro::ByteSource> source = split.open(offset);
      for (std::string record(record_size, '\0');
           offset < split.end && source->fill(record.data(), record_size) == record_size;
           offset += record_size)
        map(record);
    }
  };

  static Reader make_reader() { return {}; }

  static Records format_record(std::string_view record) {
    return {std::to_string(std::hash<std::string_view>()(record))};
  }

  static Document parse(const std::string& bytes) {
    Document document{bytes, {}};
    for (std::size_t offset = 0; offset < bytes.size(); offset += record_size)
      document.records.push_back(format_record(bytes.substr(offset, record_size)).front());
    return document;
  }

  static Document generate(Random& random, std::size_t size, std::size_t /*long_record_size*/) {
    return parse(generate_text(random, "\1\2\n\x7F", size));
  }
};

}  // namespace input_samples
