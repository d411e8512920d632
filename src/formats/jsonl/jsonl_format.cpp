#include "formats/jsonl/jsonl_format.hpp"

#include "io/textual_format.hpp"
#include "types/json_text.hpp"

namespace faro {
namespace {

class JsonLinesPrinter final : public RowPrinter {
 public:
  explicit JsonLinesPrinter(const RecordType& type)
      : has_custom_text_(type.text_form == TextForm::custom) {
    for (Schema& column : get_output_columns(type)) {
      Buffer padded_name;
      padded_name.append(column.name);
      Buffer prefix;
      prefix.push_back(members_.empty() ? '{' : ',');
      print_json_string(prefix, padded_name.view());
      prefix.push_back(':');
      members_.push_back({std::move(prefix), std::move(column)});
    }
  }

  void print_rows(std::string_view rows, std::uint64_t row_count, Buffer& out) const override {
    for (const char* cursor = rows.data(); row_count > 0; --row_count) {
      for (const Member& member : members_) {
        out.append(member.prefix.view());
        print_json(out, member.type, cursor);
      }
      out.append("}\n");
      if (has_custom_text_) read_length_prefixed(cursor);
    }
  }

 private:
  struct Member {
    Buffer prefix;  // The punctuation and the name before the value.
    Schema type;
  };

  std::vector<Member> members_;
  bool has_custom_text_;
};

class JsonLinesFormat final : public TextualFormat {
  std::unique_ptr<RowPrinter> make_printer(const RecordType& type) const override {
    return std::make_unique<JsonLinesPrinter>(type);
  }

  std::unique_ptr<OutputSink> open_writer(WriterSettings settings, const RecordType& type,
                                          BlockStore& /*store*/) const override {
    settings.file_name += ".jsonl";
    settings.layout = {};
    return open_text_file(std::move(settings), type);
  }
};

}  // namespace

std::shared_ptr<const OutputFormat> make_jsonl_format() {
  return std::make_shared<JsonLinesFormat>();
}

}  // namespace faro
