#include "formats/text/text_format.hpp"

#include <faro/detail/job/writer.hpp>
#include <faro/text.hpp>

#include "io/textual_format.hpp"

namespace faro {
namespace {

class TextFormat final : public TextualFormat {
  std::unique_ptr<RowPrinter> make_printer(const RecordType& /*type*/) const override {
    return nullptr;
  }

  std::unique_ptr<OutputSink> open_writer(WriterSettings settings, const RecordType& type,
                                          BlockStore& /*store*/) const override {
    const bool has_several_fields =
        (type.key.kind != Kind::null && type.value.kind != Kind::null) ||
        type.key.kind == Kind::record || type.value.kind == Kind::record;
    if (settings.layout.empty() && type.text_form == TextForm::lines && has_several_fields)
      settings.layout = result_layout::tsv;
    return open_text_file(std::move(settings), type);
  }
};

}  // namespace

void detail::check_single_line_key(std::string_view key) {
  if (key.find_first_of("\r\n") == std::string_view::npos) return;
  throw Error("text output cannot store the key " + quote(key) +
              ", because it has a line break; use --format hdf5 or seq, or replace the line break");
}

std::shared_ptr<const OutputFormat> make_text_format() { return std::make_shared<TextFormat>(); }

}  // namespace faro
