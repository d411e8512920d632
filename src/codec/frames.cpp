// The frame formats of zstd (RFC 8878) and LZ4. A unit is a frame other than a skippable one.
#include <lz4.h>
#include <lz4frame.h>
#include <zstd.h>

#include <array>

#include "codec/stream_decoder.hpp"

namespace faro {
namespace {

class FrameDecoder : public StreamDecoder {
 public:
  using StreamDecoder::StreamDecoder;

  bool find_next_unit() override {
    while (find_next_stream()) {
      if (!starts_with_skippable_frame(input_->peek(4))) return true;
      input_->read_exact(4);
      const std::uint64_t payload_size = input_->read_little_endian<std::uint32_t>();
      const std::uint64_t frame_end = input_->offset() + payload_size;
      while (input_->offset() < frame_end)
        input_->read_exact(std::min<std::uint64_t>(frame_end - input_->offset(), 1 << 16));
    }
    return false;
  }
};

class ZstdDecoder final : public FrameDecoder {
 public:
  explicit ZstdDecoder(CompressedInput input) : FrameDecoder(std::move(input), "zstd") {
    if (!context_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, 31);
  }

  std::uint64_t try_skip_unit(const CompressedFile& file) override {
    constexpr std::size_t max_header_size = 18;
    constexpr unsigned checksum_flag = 0x04;
    constexpr unsigned rle_block_type = 1;
    const std::string_view header = input_->peek(max_header_size);
    if (!header.starts_with(zstd_magic)) return 0;
    const std::uint64_t content_size = ZSTD_getFrameContentSize(header.data(), header.size());
    if (content_size == 0 || content_size >= ZSTD_CONTENTSIZE_ERROR) return 0;
    const unsigned descriptor = load<std::uint8_t>(&header[4]);
    input_->read_exact(get_header_size(descriptor));
    std::uint64_t max_content_size = 0;
    for (bool is_last_block = false; !is_last_block; max_content_size += ZSTD_BLOCKSIZE_MAX) {
      std::uint32_t block_header = 0;
      std::memcpy(&block_header, input_->read_exact(3).data(), 3);
      is_last_block = (block_header & 1) != 0;
      skip_input(file, (block_header >> 1 & 3) == rle_block_type ? 1 : block_header >> 3);
    }
    if ((descriptor & checksum_flag) != 0) input_->read_exact(4);
    if (content_size > max_content_size) throw_invalid_data();
    return content_size;
  }

  void open_unit() override {}  // The library resets the context at the end of each frame.

 private:
  static std::size_t get_header_size(unsigned descriptor) {
    constexpr std::array<std::size_t, 4> dictionary_id_sizes{0, 1, 2, 4};
    const std::size_t is_single_segment = descriptor >> 5 & 1;
    const std::array<std::size_t, 4> content_size_sizes{is_single_segment, 2, 4, 8};
    const std::size_t window_descriptor_size = 1 - is_single_segment;
    return zstd_magic.size() + 1 + window_descriptor_size + dictionary_id_sizes[descriptor & 3] +
           content_size_sizes[descriptor >> 6];
  }

  StreamStep decode_step(std::string_view input, char* destination, std::size_t capacity) override {
    ZSTD_inBuffer in_buffer{input.data(), input.size(), 0};
    ZSTD_outBuffer out_buffer{destination, capacity, 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &out_buffer, &in_buffer);
    return {in_buffer.pos, out_buffer.pos, status == 0, ZSTD_isError(status) != 0};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Lz4FrameDecoder final : public FrameDecoder {
 public:
  explicit Lz4FrameDecoder(CompressedInput input) : FrameDecoder(std::move(input), "lz4") {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)) != 0)
      throw std::bad_alloc();
  }
  ~Lz4FrameDecoder() override { LZ4F_freeDecompressionContext(context_); }

  std::uint64_t try_skip_unit(const CompressedFile& file) override {
    enum Flag { dictionary_id = 1, content_checksum = 4, content_size = 8, block_checksum = 16 };
    constexpr std::size_t header_size = 15;  // With a content size and no dictionary ID.
    constexpr std::uint32_t block_size_mask = 0x7FFFFFFF;
    constexpr std::uint64_t max_block_size = 4 << 20;
    const std::string_view header = input_->peek(header_size);
    if (header.size() < header_size || !header.starts_with(lz4_frame_magic)) return 0;
    const auto get_field_size = [flags = header[4]](Flag flag) {
      return (flags & flag) != 0 ? 4U : 0U;
    };
    const auto decoded_size = load<std::uint64_t>(&header[6]);
    if ((header[4] & content_size) == 0 || decoded_size == 0) return 0;
    input_->read_exact(header_size + get_field_size(dictionary_id));
    std::uint64_t max_decoded_size = 0;
    while (const auto block_header = input_->read_little_endian<std::uint32_t>()) {
      skip_input(file, (block_header & block_size_mask) + get_field_size(block_checksum));
      max_decoded_size += max_block_size;
    }
    input_->read_exact(get_field_size(content_checksum));
    if (decoded_size > max_decoded_size) throw_invalid_data();
    return decoded_size;
  }

  void open_unit() override {
    is_legacy_frame_ = input_->peek(4).starts_with(lz4_legacy_magic);
    if (is_legacy_frame_) input_->read_exact(4);
  }

  std::size_t read_unit(char* destination, std::size_t size) override {
    if (!is_legacy_frame_) return FrameDecoder::read_unit(destination, size);
    while (legacy_remaining_.empty()) {
      if (!decode_legacy_block()) return 0;
    }
    return consume_prefix(legacy_remaining_, destination, size);
  }

 private:
  StreamStep decode_step(std::string_view input, char* destination, std::size_t capacity) override {
    std::size_t input_size = input.size();
    const std::size_t status =
        LZ4F_decompress(context_, destination, &capacity, input.data(), &input_size, nullptr);
    return {input_size, capacity, status == 0, LZ4F_isError(status) != 0};
  }

  /// Returns false at the end of the frame. A legacy frame has no end marker: it ends with the
  /// file, or where a block size is invalid because it is the magic number of the next frame.
  bool decode_legacy_block() {
    constexpr int block_capacity = 8 << 20;
    if (input_->peek(4).size() < 4) return false;
    const auto compressed_size = load<std::int32_t>(input_->peek(4).data());
    if (compressed_size <= 0 || compressed_size > LZ4_compressBound(block_capacity)) return false;
    input_->read_exact(4);
    const char* const block = input_->read_exact(static_cast<std::size_t>(compressed_size)).data();
    char* const decoded = legacy_buffer_.reserve_tail(block_capacity);
    const int decoded_size = LZ4_decompress_safe(block, decoded, compressed_size, block_capacity);
    if (decoded_size < 0) throw_invalid_data();
    legacy_remaining_ = {decoded, static_cast<std::size_t>(decoded_size)};
    return true;
  }

  LZ4F_dctx* context_ = nullptr;
  bool is_legacy_frame_ = false;
  Buffer legacy_buffer_;
  std::string_view legacy_remaining_;
};

}  // namespace

const Framing zstd_framing{make_unit_decoder<ZstdDecoder>, find_magic<zstd_magic>};
const Framing lz4_frame_framing{make_unit_decoder<Lz4FrameDecoder>, find_magic<lz4_frame_magic>};

bool starts_with_skippable_frame(std::string_view bytes) {
  return bytes.size() >= 4 && (load<std::uint32_t>(bytes.data()) & ~0xFU) == 0x184D2A50;
}

bool starts_with_lz4_frame(std::string_view bytes) {
  return bytes.starts_with(lz4_frame_magic) || bytes.starts_with(lz4_legacy_magic) ||
         starts_with_skippable_frame(bytes);
}

void encode_zstd(std::string_view block, Buffer& output) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx};
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t capacity = get_max_compressed_size(block);
  char* const frame = output.reserve_tail(capacity);
  const std::size_t size =
      ZSTD_compress2(context.get(), frame, capacity, block.data(), block.size());
  if (ZSTD_isError(size) != 0) throw Error("zstd compression failed");
  output.commit_tail(frame + size);
}

}  // namespace faro
