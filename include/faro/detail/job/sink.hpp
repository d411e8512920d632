#pragma once

#include <faro/detail/types/entry.hpp>

namespace faro::detail {

/// The destination of a job's records. Template code encodes them into `bytes`, and the compiled
/// engine consumes them one block at a time.
class Sink {
 public:
  enum class Encoding {
    text,  ///< As they appear in a text file.
    rows,  ///< Compact key, compact value and, for TextForm::custom, the text as a compact string.
    entries,  ///< As in entry.hpp.
  };

  const Encoding encoding;
  Buffer bytes;
  std::size_t flush_threshold = 0;
  std::uint64_t record_count = 0;  ///< Including flushed records.

  explicit Sink(Encoding sink_encoding) : encoding(sink_encoding) {}
  virtual ~Sink() = default;

  void end_record() {
    ++record_count;
    if (bytes.size() >= flush_threshold) [[unlikely]]
      flush();
  }

  /// Consumes `bytes`, which must hold complete records unless the encoding is text.
  virtual void flush() = 0;

  /// For rows: whether the text that ends the last row can grow, through `extend_last_row`.
  virtual bool can_extend_rows() const { return false; }
  /// Flushes, then appends `chunk` to the text that ends the last row.
  virtual void extend_last_row(std::string_view /*chunk*/) {}
};

/// Writes a record as an entry. Each of the two functions appends its part to a Buffer.
inline void write_entry(Sink& sink, auto append_key, auto append_value) {
  EntryBuilder entry(sink.bytes);
  append_key(sink.bytes);
  entry.end_key();
  append_value(sink.bytes);
  entry.finish();
  sink.end_record();
}

}  // namespace faro::detail
