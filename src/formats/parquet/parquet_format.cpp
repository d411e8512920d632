#include "formats/parquet/parquet_format.hpp"

#include "formats/parquet/row_shredder.hpp"
#include "io/file_sink.hpp"

namespace faro {
namespace {

std::string get_parquet_codec_name(const Codec* codec) {
  std::string name(codec == nullptr ? "snappy" : codec->name);
  if (name != "gzip" && name != "lz4" && name != "snappy" && name != "zstd")
    throw UsageError("Parquet output can be compressed only with gzip, lz4, snappy or zstd");
  return name;
}

class ParquetSink final : public FileSink {
 public:
  ParquetSink(const WriterSettings& settings, const RecordType& type)
      : FileSink(settings, Encoding::rows),
        codec_name_(get_parquet_codec_name(settings.codec)),
        shredder_(type) {}

 private:
  /// Row groups are the unit in which ranks share a file, so they should not be large.
  static constexpr std::uint64_t max_group_row_count = 256 << 10;
  static constexpr std::size_t max_group_bytes = 64 << 20;

  std::string_view encode_block(std::string_view block, std::uint64_t row_count,
                                Buffer& out) override {
    shredder_.write_rows(block, row_count, get_writer(out));
    group_row_count_ += row_count;
    group_bytes_ += block.size();
    // A finished row group is in memory twice: in Arrow's buffers, and in `out`.
    if (group_row_count_ >= max_group_row_count ||
        group_bytes_ >= std::min(buffer_limit / 2, max_group_bytes)) {
      writer_->end_row_group();
      group_row_count_ = group_bytes_ = 0;
    }
    return out.view();
  }

  void encode_trailer(bool /*is_empty*/, Buffer& out) override { get_writer(out).close(); }

  /// The writer appends to `out` until the next call.
  ParquetWriter& get_writer(Buffer& out) {
    out_ = &out;
    if (writer_) return *writer_;
    // The hash table of a dictionary takes up to about 16 times the size of its page.
    const std::size_t page_size =
        std::clamp<std::size_t>(buffer_limit / 16 / shredder_.get_leaf_count(), 4 << 10, 256 << 10);
    writer_ = load_arrow_module().open_writer(
        {shredder_.get_fields(), codec_name_, page_size,
         [this](std::string_view encoded) { out_->append(encoded); }});
    return *writer_;
  }

  std::string codec_name_;
  RowShredder shredder_;
  std::unique_ptr<ParquetWriter> writer_;
  Buffer* out_ = nullptr;
  std::uint64_t group_row_count_ = 0;
  std::size_t group_bytes_ = 0;
};

class ParquetFormat final : public OutputFormat {
  void validate(const RecordType& /*type*/, const Codec* codec) const override {
    get_parquet_codec_name(codec);
    load_arrow_module();
  }

  std::unique_ptr<OutputSink> open_writer(WriterSettings settings, const RecordType& type,
                                          BlockStore& /*store*/) const override {
    settings.file_name += ".parquet";
    settings.layout = {};
    return std::make_unique<ParquetSink>(settings, type);
  }
};

}  // namespace

std::shared_ptr<const OutputFormat> make_parquet_format() {
  return std::make_shared<ParquetFormat>();
}

}  // namespace faro
