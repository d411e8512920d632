#include "formats/csv/csv_format.hpp"

#include <faro/printer.hpp>

#include "types/json_text.hpp"
#include "util/byte_compare.hpp"

namespace faro {
namespace {

/// `text` must be padded. An empty text needs quotes, because an empty field is a null.
bool needs_quotes(std::string_view text) {
  for (std::size_t offset = 0; offset < text.size(); offset += sizeof(ByteVector16)) {
    const auto bytes = load<ByteVector16>(text.data() + offset);
    if (const std::uint32_t mask =
            extract_bitmask((bytes == ',') | (bytes == '"') | (bytes == '\n') | (bytes == '\r')))
      return offset + static_cast<std::size_t>(std::countr_zero(mask)) < text.size();
  }
  return text.empty();
}

[[gnu::always_inline]] inline void print_field(Buffer& out, std::string_view text) {
  if (!needs_quotes(text)) [[likely]]
    return out.commit_tail(
        detail::copy_to_padded<detail::short_copy_width>(out.reserve_tail(text.size()), text));
  char* next = out.reserve_tail(2 * text.size() + 2);
  *next++ = '"';
  for (const char byte : text) {
    if (byte == '"') *next++ = '"';
    *next++ = byte;
  }
  *next++ = '"';
  out.commit_tail(next);
}

class CsvPrinter final : public RowPrinter {
 public:
  explicit CsvPrinter(const RecordType& type)
      : columns_(get_output_columns(type)), has_custom_text_(type.text_form == TextForm::custom) {}

  void print_header(Buffer& out) const override {
    for (const Schema& column : columns_) {
      Buffer padded_name;
      padded_name.append(column.name);
      print_field(out, padded_name.view());
      out.push_back(',');
    }
    end_row(out);
  }

  void print_rows(std::string_view rows, std::uint64_t row_count, Buffer& out) const override {
    Buffer field;
    for (const char* cursor = rows.data(); row_count > 0; --row_count) {
      for (const Schema& column : columns_) {
        if (const Schema* value = resolve_value_type(column, cursor))
          print_value(out, *value, cursor, field);
        out.push_back(',');
      }
      end_row(out);
      if (has_custom_text_) read_length_prefixed(cursor);
    }
  }

 private:
  /// Replaces the comma after the last field.
  static void end_row(Buffer& out) { out.data()[out.size() - 1] = '\n'; }

  static void print_value(Buffer& out, const Schema& type, const char*& cursor, Buffer& field) {
    if (type.kind == Kind::text) return print_field(out, read_length_prefixed(cursor));
    if (is_scalar(type.kind)) return print_scalar(out, type, cursor);
    field.clear();
    if (type.kind == Kind::bytes) {
      print_escaped_bytes(field, read_length_prefixed(cursor));
    } else {
      print_json(field, type, cursor);
    }
    print_field(out, field.view());
  }

  std::vector<Schema> columns_;
  bool has_custom_text_;
};

class CsvFormat final : public TextualFormat {
  std::unique_ptr<RowPrinter> make_printer(const RecordType& type) const override {
    return std::make_unique<CsvPrinter>(type);
  }

  std::unique_ptr<OutputSink> open_writer(WriterSettings settings, const RecordType& type,
                                          BlockStore& /*store*/) const override {
    settings.file_name += ".csv";
    settings.layout = result_layout::csv_with_header;
    return open_text_file(std::move(settings), type);
  }
};

}  // namespace

std::shared_ptr<const TextualFormat> make_csv_format() { return std::make_shared<CsvFormat>(); }

}  // namespace faro
