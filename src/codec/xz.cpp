// xz. A unit is a block. A stream is a header, blocks, an index of the block sizes, and a footer.
#include <lzma.h>

#include <array>
#include <map>

#include "codec/stream_decoder.hpp"

namespace faro {
namespace {

constexpr std::uint64_t xz_memory_limit = 2ULL << 30;
constexpr std::size_t xz_footer_size = LZMA_STREAM_HEADER_SIZE;

void check_xz_data(const ByteReader& input, bool is_valid) {
  if (!is_valid) input.throw_error("invalid xz data");
}

void check_xz_status(const ByteReader& input, lzma_ret status) {
  if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
  check_xz_data(input, status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR);
}

struct LzmaStream : lzma_stream {
  LzmaStream() : lzma_stream{} {}
  LzmaStream(const LzmaStream&) = delete;
  LzmaStream& operator=(const LzmaStream&) = delete;
  ~LzmaStream() { lzma_end(this); }

  /// `reader` is used only for error messages.
  StreamStep decode(const ByteReader& reader, std::string_view input, char* destination,
                    std::size_t capacity) {
    return run_stream_step(*this, input, destination, capacity, [&] {
      const lzma_ret status = lzma_code(this, LZMA_RUN);
      check_xz_status(reader, status);
      return StreamStep{.is_unit_end = status == LZMA_STREAM_END};
    });
  }
};

using XzIndex = std::unique_ptr<lzma_index, void (*)(lzma_index*)>;

XzIndex read_xz_index(ByteReader& input) {
  lzma_index* index = nullptr;  // The library assigns it only on success.
  LzmaStream stream;
  check_xz_status(input, lzma_index_decoder(&stream, &index, xz_memory_limit));
  for (StreamStep step; !step.is_unit_end; input.read_exact(step.consumed_bytes)) {
    if (input.is_at_end()) input.throw_truncated();
    step = stream.decode(input, input.peek(1), nullptr, 0);
  }
  return {index, [](lzma_index* owned_index) { lzma_index_end(owned_index, nullptr); }};
}

lzma_stream_flags read_xz_footer(ByteReader& input) {
  lzma_stream_flags flags{};
  const std::string_view footer = input.read_exact(xz_footer_size);
  check_xz_status(input, lzma_stream_footer_decode(&flags, as_unsigned(footer.data())));
  return flags;
}

struct XzBlockSizes {
  std::uint64_t compressed_size = 0;  // Including the header, the padding and the check.
  std::uint64_t decoded_size = 0;
};

/// Maps the file offset of each block to its sizes.
using XzBlockTable = std::map<std::uint64_t, XzBlockSizes>;

/// Reads the indexes of all streams, from the last to the first.
XzBlockTable read_xz_block_table(const CompressedFile& file) {
  XzBlockTable table;
  for (std::uint64_t stream_end = file.size; stream_end > 0;) {
    const std::uint64_t footer_offset = stream_end - std::min(stream_end, xz_footer_size);
    CompressedInput input = file.open_reader(footer_offset);
    const std::size_t unpadded_size = input->peek_exact(xz_footer_size).find_last_not_of('\0') + 1;
    if (unpadded_size < xz_footer_size) {
      stream_end = footer_offset + std::min(unpadded_size, stream_end - 1);
      continue;
    }
    const std::uint64_t index_size = read_xz_footer(*input).backward_size;
    check_xz_data(*input, index_size <= footer_offset);
    input = file.open_reader(footer_offset - index_size);
    const XzIndex index = read_xz_index(*input);
    check_xz_data(*input, lzma_index_stream_size(index.get()) <= stream_end);
    const std::uint64_t stream_offset = stream_end - lzma_index_stream_size(index.get());
    lzma_index_iter iterator;
    lzma_index_iter_init(&iterator, index.get());
    while (lzma_index_iter_next(&iterator, LZMA_INDEX_ITER_NONEMPTY_BLOCK) == 0) {
      table[stream_offset + iterator.block.compressed_stream_offset] = {
          iterator.block.total_size, iterator.block.uncompressed_size};
    }
    stream_end = stream_offset;
  }
  return table;
}

class XzDecoder final : public StreamDecoder {
 public:
  XzDecoder(CompressedInput input, const SeekPoint& start)
      : StreamDecoder(std::move(input), "xz"),
        check_type_(static_cast<lzma_check>(start.codec_state)),
        is_in_stream_(start.bit_offset != 0) {}

  bool find_next_unit() override {
    for (;;) {
      if (!is_in_stream_) {
        if (!find_next_stream()) return false;
        read_stream_header();
      }
      if (input_->peek_exact(1)[0] != '\0') return true;  // An index starts with a zero byte.
      read_stream_trailer();
    }
  }

  std::uint64_t try_skip_unit(const CompressedFile& file) override {
    if (!block_table_) block_table_ = read_xz_block_table(file);
    const auto entry = block_table_->find(input_->offset());
    if (entry == block_table_->end()) return 0;
    skip_input(file, entry->second.compressed_size);
    stream_decoded_size_ += entry->second.decoded_size;
    return entry->second.decoded_size;
  }

  void open_unit() override {
    std::array<lzma_filter, LZMA_FILTERS_MAX + 1> filters{};
    block_ = {};
    block_.check = check_type_;
    block_.filters = filters.data();
    block_.header_size = lzma_block_header_size_decode(load<std::uint8_t>(input_->peek(1).data()));
    const std::string_view header = input_->read_exact(block_.header_size);
    check_xz_status(*input_,
                    lzma_block_header_decode(&block_, nullptr, as_unsigned(header.data())));
    const lzma_ret status = lzma_raw_decoder_memusage(filters.data()) <= xz_memory_limit
                                ? lzma_block_decoder(&stream_, &block_)
                                : LZMA_MEMLIMIT_ERROR;
    for (const lzma_filter& filter : filters) std::free(filter.options);
    block_.filters = nullptr;
    check_xz_status(*input_, status);
  }

  SeekPoint get_seek_point() const override {
    return {.bit_offset = 8 * input_->offset(), .codec_state = check_type_};
  }

 private:
  StreamStep decode_step(std::string_view input, char* destination, std::size_t capacity) override {
    const StreamStep step = stream_.decode(*input_, input, destination, capacity);
    stream_decoded_size_ += step.produced_bytes;
    return step;
  }

  void read_stream_header() {
    stream_offset_ = input_->offset();
    stream_decoded_size_ = 0;
    lzma_stream_flags flags{};
    const std::string_view header = input_->read_exact(LZMA_STREAM_HEADER_SIZE);
    check_xz_status(*input_, lzma_stream_header_decode(&flags, as_unsigned(header.data())));
    check_type_ = flags.check;
    is_in_stream_ = true;
  }

  void read_stream_trailer() {
    const XzIndex index = read_xz_index(*input_);
    const lzma_stream_flags flags = read_xz_footer(*input_);
    check_xz_data(
        *input_, flags.check == check_type_ && flags.backward_size == lzma_index_size(index.get()));
    if (stream_offset_ &&
        (lzma_index_stream_size(index.get()) != input_->offset() - *stream_offset_ ||
         lzma_index_uncompressed_size(index.get()) != stream_decoded_size_)) {
      throw_error("the index of an xz stream does not match its blocks");
    }
    is_in_stream_ = false;
  }

  lzma_check check_type_;
  bool is_in_stream_;
  std::optional<std::uint64_t> stream_offset_;  // Unknown if decoding started inside the stream.
  std::uint64_t stream_decoded_size_ = 0;
  lzma_block block_{};  // The library refers to it until the end of the block.
  LzmaStream stream_;
  std::optional<XzBlockTable> block_table_;
};

}  // namespace

const Framing xz_framing{make_unit_decoder<XzDecoder>};

}  // namespace faro
