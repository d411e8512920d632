#pragma once

#include "io/output_format.hpp"

namespace faro {

/// Converts records in Sink::Encoding::rows to lines of text.
class RowPrinter {
 public:
  virtual ~RowPrinter() = default;

  /// Appends the text that starts each file.
  virtual void print_header(Buffer& /*out*/) const {}
  /// `rows` must be padded.
  virtual void print_rows(std::string_view rows, std::uint64_t row_count, Buffer& out) const = 0;
};

/// A format whose files are text. Any codec can compress them, and they can be printed.
class TextualFormat : public OutputFormat {
 public:
  /// Returns null if the job prints its records itself, in Sink::Encoding::text.
  virtual std::unique_ptr<RowPrinter> make_printer(const RecordType& type) const = 0;

 protected:
  /// Appends the codec's extension to `settings.file_name`.
  std::unique_ptr<OutputSink> open_text_file(WriterSettings settings, const RecordType& type) const;
};

}  // namespace faro
