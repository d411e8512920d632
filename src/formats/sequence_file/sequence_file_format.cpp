#include "formats/sequence_file/sequence_file_format.hpp"

#include "formats/sequence_file/sequence_writer.hpp"
#include "io/file_sink.hpp"

namespace faro {
namespace {

class SequenceFileSink final : public FileSink {
 public:
  SequenceFileSink(const WriterSettings& settings, const RecordType& type)
      : FileSink(settings, Encoding::rows), writer_(type, settings.codec) {}

 private:
  void encode_header(Buffer& out) override { writer_.write_header(out); }

  std::string_view encode_block(std::string_view block, std::uint64_t row_count,
                                Buffer& out) override {
    writer_.write_block(block, row_count, out);
    return out.view();
  }

  SequenceWriter writer_;
};

class SequenceFileFormat final : public OutputFormat {
  void validate(const RecordType& type, const Codec* /*codec*/) const override {
    require_hadoop_types(type);
  }

  std::unique_ptr<OutputSink> open_writer(WriterSettings settings, const RecordType& type,
                                          BlockStore& /*store*/) const override {
    return std::make_unique<SequenceFileSink>(settings, type);
  }
};

}  // namespace

std::shared_ptr<const OutputFormat> make_sequence_file_format() {
  return std::make_shared<SequenceFileFormat>();
}

}  // namespace faro
