// bzip2. A unit is a block, which starts with a 48-bit marker and its CRC at any bit offset. A
// stream is a 4-byte header, blocks, a 48-bit end marker, the combined CRC, and padding to a byte.
#include <bzlib.h>

#include <array>

#include "codec/stream_decoder.hpp"
#include "util/check.hpp"

namespace faro {
namespace {

constexpr unsigned bzip2_marker_bits = 48;
constexpr std::uint64_t bzip2_block_marker = 0x314159265359;
constexpr std::uint64_t bzip2_end_marker = 0x177245385090;

/// Returns `bit_count` bits from `bit_offset`, which add up to at most 64. Bits after the end of
/// `bytes` are zero.
std::uint64_t extract_bits(std::string_view bytes, unsigned bit_offset, unsigned bit_count) {
  std::array<char, 8> word{};
  bytes.copy(word.data(), word.size());
  return load_big_endian<std::uint64_t>(word.data()) << bit_offset >> (64 - bit_count);
}

bool has_bzip2_marker(std::string_view bytes, unsigned bit_offset) {
  const std::uint64_t bits = extract_bits(bytes, bit_offset, bzip2_marker_bits);
  return bits == bzip2_block_marker || bits == bzip2_end_marker;
}

std::optional<std::uint64_t> find_bzip2_block_marker(std::string_view bytes) {
  // The second byte of a marker determines its bit offset in the first; 8 means no marker.
  static constexpr auto bit_offsets = [] {
    std::array<std::uint8_t, 256> table{};
    table.fill(8);
    for (std::uint8_t offset = 0; offset < 8; ++offset)
      table[bzip2_block_marker >> (32 + offset) & 0xFF] = offset;
    return table;
  }();
  for (std::size_t index = 0; index + max_marker_size <= bytes.size(); ++index) {
    const unsigned offset = bit_offsets[static_cast<std::uint8_t>(bytes[index + 1])];
    if (offset < 8 &&
        extract_bits(bytes.substr(index), offset, bzip2_marker_bits) == bzip2_block_marker) {
      return 8 * index + offset;
    }
  }
  return std::nullopt;
}

/// libbz2 decodes only whole streams, so each block is shifted to a byte boundary and passed to it
/// as the first block of a new stream. The library verifies the block's CRC.
class Bzip2Decoder final : public UnitDecoder {
 public:
  Bzip2Decoder(CompressedInput input, const SeekPoint& start)
      : UnitDecoder(std::move(input)),
        bit_offset_(start.bit_offset % 8),
        is_in_stream_(start.bit_offset != 0) {
    stream_.opaque = this;
    stream_.bzalloc = allocate_workspace;
    stream_.bzfree = [](void* /*decoder*/, void* /*workspace*/) {};
  }

  bool find_next_unit() override {
    for (;;) {
      if (!is_in_stream_) {
        if (!find_next_stream()) return false;
        if (!starts_with_bzip2_stream(input_->peek_exact(10))) throw_invalid_data();
        input_->read_exact(4);
        combined_crc_.start_stream();
        is_in_stream_ = true;
      }
      if (extract_bits(input_->peek(8), bit_offset_, bzip2_marker_bits) != bzip2_end_marker)
        return true;
      if (!combined_crc_.end_stream(peek_crc())) throw_error(CombinedCrc::mismatch_message);
      input_->read_exact(get_marker_and_crc_size());
      bit_offset_ = 0;
      is_in_stream_ = false;
    }
  }

  void open_unit() override {
    combined_crc_.add_block(peek_crc());
    workspace_count_ = 0;
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    run_library("BZh9");  // The largest block size, which is valid for any block.
    pass_block_to_library();
    // The block ends in the last byte that the library consumed, and a marker follows it.
    const std::string_view tail = input_->peek_exact(8);
    unsigned end_offset = bit_offset_ + 1;
    while (!has_bzip2_marker(tail, end_offset)) {
      if (++end_offset > bit_offset_ + 8) throw_invalid_data();
    }
    input_->read_exact(end_offset / 8);
    bit_offset_ = end_offset % 8;
  }

  std::size_t read_unit(char* destination, std::size_t size) override {
    return run_library({}, destination, size).produced_bytes;
  }

  SeekPoint get_seek_point() const override {
    return {.bit_offset = 8 * input_->offset() + bit_offset_};
  }
  CombinedCrc get_combined_crc() const override { return combined_crc_; }

 private:
  /// Reuses the library's 3.6 MB of memory for all blocks, which avoids page faults. The decoder
  /// owns that memory, so it need not call BZ2_bzDecompressEnd.
  static void* allocate_workspace(void* opaque, int count, int size) noexcept {
    auto& decoder = *static_cast<Bzip2Decoder*>(opaque);
    try {
      return decoder.workspaces_.at(decoder.workspace_count_++)
          .reserve_tail(static_cast<std::size_t>(count) * static_cast<std::size_t>(size));
    } catch (const std::exception&) {
      return nullptr;
    }
  }

  std::size_t get_marker_and_crc_size() const { return bit_offset_ == 0 ? 10 : 11; }

  /// Returns the CRC after the marker at the current position.
  std::uint32_t peek_crc() {
    const std::string_view bytes = input_->peek_exact(get_marker_and_crc_size());
    return static_cast<std::uint32_t>(extract_bits(bytes.substr(6), bit_offset_, 32));
  }

  /// Given no output buffer, libbz2 consumes input up to the byte that contains the last bit of the
  /// block, and then stops. This leaves `input_` at the byte where that shifted byte starts.
  void pass_block_to_library() {
    std::array<char, 4096> shifted;
    // Each iteration leaves its last byte in `input_`, in case the block ends there.
    for (std::size_t retained_size = 0;; retained_size = 1) {
      input_->peek_exact(retained_size + 2);
      const std::string_view bytes = input_->peek(0).substr(retained_size);
      const std::size_t size = std::min(bytes.size() - 1, shifted.size());
      const unsigned shift = 8 - bit_offset_;
      for (std::size_t index = 0; index < size; ++index)
        shifted[index] = static_cast<char>(load_big_endian<std::uint16_t>(&bytes[index]) >> shift);
      const std::size_t consumed_bytes = run_library({shifted.data(), size}).consumed_bytes;
      FARO_CHECK(retained_size + consumed_bytes > 0);
      input_->read_exact(retained_size + consumed_bytes - 1);
      if (consumed_bytes < size) return;
    }
  }

  StreamStep run_library(std::string_view input, char* destination = nullptr,
                         std::size_t capacity = 0) {
    return run_stream_step(stream_, input, destination, capacity, [&] {
      const int status = BZ2_bzDecompress(&stream_);
      if (status == BZ_MEM_ERROR) throw std::bad_alloc();
      if (status != BZ_OK) throw_invalid_data();
      return StreamStep{};
    });
  }

  [[noreturn]] void throw_invalid_data() const { throw_error("invalid bzip2 data"); }

  unsigned bit_offset_;  // In the next byte of `input_`, from its most significant bit.
  bool is_in_stream_;
  CombinedCrc combined_crc_;
  bz_stream stream_{};
  std::array<Buffer, 3> workspaces_;
  std::size_t workspace_count_ = 0;
};

}  // namespace

const Framing bzip2_framing{make_unit_decoder<Bzip2Decoder>, find_bzip2_block_marker};

bool starts_with_bzip2_stream(std::string_view bytes) {
  return bytes.size() >= 10 && bytes.starts_with("BZh") && bytes[3] >= '1' && bytes[3] <= '9' &&
         has_bzip2_marker(bytes.substr(4), 0);
}

void encode_bzip2(std::string_view block, Buffer& output) {
  constexpr int level = 9;
  auto size = static_cast<unsigned>(get_max_compressed_size(block));
  char* const destination = output.reserve_tail(size);
  // The library rejects a null source, even if its size is 0.
  char* const source = block.empty() ? destination : const_cast<char*>(block.data());
  const int status = BZ2_bzBuffToBuffCompress(destination, &size, source,
                                              static_cast<unsigned>(block.size()), level, 0, 0);
  if (status != BZ_OK) throw Error("bzip2 compression failed");
  output.commit_tail(destination + size);
}

}  // namespace faro
