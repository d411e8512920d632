#include "io/textual_format.hpp"

#include "io/file_sink.hpp"

namespace faro {
namespace {

class TextFileSink final : public FileSink {
 public:
  TextFileSink(const WriterSettings& settings, std::unique_ptr<RowPrinter> printer)
      : FileSink(settings, printer ? Encoding::rows : Encoding::text),
        codec_(settings.codec),
        printer_(std::move(printer)) {}

 private:
  void encode_header(Buffer& out) override {
    if (codec_ != nullptr && codec_->start != nullptr) codec_->start(out);
    if (!printer_) return;
    Buffer header;
    printer_->print_header(header);
    codec_ != nullptr ? compress(header.view(), out) : out.append(header.view());
  }

  std::string_view encode_block(std::string_view block, std::uint64_t row_count,
                                Buffer& out) override {
    if (printer_) {
      thread_local Buffer text;
      text.clear();
      printer_->print_rows(block, row_count, text);
      block = text.view();
    }
    if (codec_ == nullptr) return block;
    compress(block, out);
    return out.view();
  }

  void encode_trailer(bool is_empty, Buffer& out) override {
    if (codec_ == nullptr) return;
    if (is_empty) codec_->encode("", out);  // A file of zero bytes would look truncated.
    out.append(codec_->trailer);
  }

  void compress(std::string_view text, Buffer& out) const {
    constexpr std::size_t max_block_size = 1 << 20;
    for (std::size_t offset = 0; offset < text.size(); offset += max_block_size)
      codec_->encode(text.substr(offset, max_block_size), out);
  }

  const Codec* codec_;
  std::unique_ptr<RowPrinter> printer_;
};

}  // namespace

std::unique_ptr<OutputSink> TextualFormat::open_text_file(WriterSettings settings,
                                                          const RecordType& type) const {
  if (settings.codec != nullptr) settings.file_name += settings.codec->extension;
  return std::make_unique<TextFileSink>(settings, make_printer(type));
}

}  // namespace faro
