// LZO1X, in lzop's container and in Hadoop's block framing. The library is under the GPL.
#include <lzo/lzo1x.h>

#include "codec/framings.hpp"
#include "codec/hadoop_blocks.hpp"
#include "util/checksum.hpp"

namespace faro {
namespace {

enum LzopFlag : std::uint32_t {
  lzop_decoded_adler = 0x1,
  lzop_compressed_adler = 0x2,
  lzop_extra_field = 0x40,
  lzop_decoded_crc = 0x100,
  lzop_compressed_crc = 0x200,
  lzop_filter = 0x800,
  lzop_header_crc = 0x1000,
};

std::uint32_t compute_adler32(std::string_view bytes) {
  return lzo_adler32(1, as_unsigned(bytes.data()), bytes.size());
}

void initialize_lzo() {
  static const int status = lzo_init();
  if (status != LZO_E_OK) throw Error("the LZO library does not match its header");
}

constexpr ChunkCodec lzo_chunk_codec{
    [](std::string_view uncompressed, char* destination) -> std::size_t {
      initialize_lzo();
      thread_local Buffer workspace;
      lzo_uint size = 0;
      lzo1x_1_compress(as_unsigned(uncompressed.data()), uncompressed.size(),
                       as_unsigned(destination), &size,
                       workspace.reserve_tail(LZO1X_1_MEM_COMPRESS));
      return size;
    },
    [](std::string_view chunk, char* destination, std::size_t capacity) {
      initialize_lzo();
      lzo_uint size = capacity;
      const int status = lzo1x_decompress_safe(as_unsigned(chunk.data()), chunk.size(),
                                               as_unsigned(destination), &size, nullptr);
      return status == LZO_E_OK ? std::optional<std::size_t>(size) : std::nullopt;
    },
    // A chunk starts with a literal count. Its first byte is zero only for a count above 238, and
    // its second byte is then zero or above 220.
    1 << 16};

/// A unit is a block. A stream is a header, blocks, and a block size of 0.
class LzopDecoder final : public UnitDecoder {
 public:
  LzopDecoder(CompressedInput input, const SeekPoint& start)
      : UnitDecoder(std::move(input)), flags_(start.codec_state) {
    if (start.bit_offset == 0) read_stream_header();
  }

  bool find_next_unit() override {
    while (load<std::uint32_t>(input_->peek_exact(4).data()) == 0) {
      input_->read_exact(4);
      if (input_->is_at_end()) return false;
      read_stream_header();
    }
    return true;
  }

  std::uint64_t try_skip_unit(const CompressedFile& file) override {
    const BlockHeader header = read_block_header();
    skip_input(file, header.stored_size);
    return header.decoded_size;
  }

  void open_unit() override {
    const BlockHeader header = read_block_header();
    remaining_ = input_->read_exact(header.stored_size);
    if (header.stored_size < header.decoded_size) {
      char* const decoded = buffer_.reserve_tail(header.decoded_size);
      if (lzo_chunk_codec.decompress(remaining_, decoded, header.decoded_size) !=
          header.decoded_size) {
        throw_error("an lzop block is corrupt");
      }
      remaining_ = {decoded, header.decoded_size};
    }
    if ((header.adler && *header.adler != compute_adler32(remaining_)) ||
        (header.crc && *header.crc != compute_crc32(remaining_))) {
      throw_error("an lzop block's checksum does not match");
    }
  }

  std::size_t read_unit(char* destination, std::size_t size) override {
    return consume_prefix(remaining_, destination, size);
  }

  SeekPoint get_seek_point() const override {
    return {.bit_offset = 8 * input_->offset(), .codec_state = flags_};
  }

 private:
  struct BlockHeader {
    std::size_t decoded_size = 0;
    std::size_t stored_size = 0;  // Equal to `decoded_size` if the block is not compressed.
    std::optional<std::uint32_t> adler;
    std::optional<std::uint32_t> crc;
  };

  bool has_flag(LzopFlag flag) const { return (flags_ & flag) != 0; }
  std::uint32_t read_word() { return input_->read_big_endian<std::uint32_t>(); }
  std::optional<std::uint32_t> read_optional_word(LzopFlag flag) {
    return has_flag(flag) ? std::optional(read_word()) : std::nullopt;
  }

  void read_stream_header() {
    constexpr std::size_t fixed_size = 25;  // From the version to the length of the file name.
    if (input_->read_exact(lzop_magic.size()) != lzop_magic) throw_error("this is not lzop data");
    std::string header(input_->read_exact(fixed_size));
    const auto version = load_big_endian<std::uint16_t>(header.data());
    const int method = static_cast<unsigned char>(header[6]);
    flags_ = load_big_endian<std::uint32_t>(&header[8]);
    if (version < 0x0940 || method < 1 || method > 3 || has_flag(lzop_filter))
      throw_error("this lzop file uses an unsupported version, method or filter");
    header += input_->read_exact(static_cast<unsigned char>(header.back()));
    if (read_word() !=
        (has_flag(lzop_header_crc) ? compute_crc32(header) : compute_adler32(header)))
      throw_error("the lzop header is corrupt");
    if (has_flag(lzop_extra_field)) input_->read_exact(std::size_t{read_word()} + 4);
  }

  BlockHeader read_block_header() {
    BlockHeader header;
    header.decoded_size = read_word();
    header.stored_size = read_word();
    if (header.decoded_size > max_input_chunk_size || header.stored_size > header.decoded_size)
      throw_error("an lzop block's size is corrupt");
    header.adler = read_optional_word(lzop_decoded_adler);
    header.crc = read_optional_word(lzop_decoded_crc);
    if (header.stored_size < header.decoded_size) {
      read_optional_word(lzop_compressed_adler);
      read_optional_word(lzop_compressed_crc);
    }
    return header;
  }

  std::uint32_t flags_;
  Buffer buffer_;
  std::string_view remaining_;
};

}  // namespace

const Framing lzop_framing{make_unit_decoder<LzopDecoder>};
const Framing hadoop_lzo_framing{make_hadoop_decoder<lzo_chunk_codec>};

void encode_hadoop_lzo(std::string_view block, Buffer& output) {
  encode_hadoop_blocks(block, output, lzo_chunk_codec);
}

void write_lzop_header(Buffer& output) {
  output.append(lzop_magic);
  const std::size_t header_offset = output.size();
  // The lzop version, the library version, the minimum lzop version, and method 1 at level 5.
  for (const std::size_t field : {0x1010U, 0x2060U, 0x0940U, 0x0105U})
    output.append_big_endian<std::uint16_t>(field);
  // The flags, the file mode, and the two words of the modification time.
  for (const std::size_t field : {std::uint32_t{lzop_decoded_adler}, 0x81A4U, 0U, 0U})
    output.append_big_endian<std::uint32_t>(field);
  output.push_back(0);  // The length of the file name.
  output.append_big_endian<std::uint32_t>(compute_adler32(output.view().substr(header_offset)));
}

void encode_lzop(std::string_view block, Buffer& output) {
  Buffer compressed;
  for (std::size_t offset = 0; offset < block.size(); offset += output_chunk_size) {
    const std::string_view uncompressed = block.substr(offset, output_chunk_size);
    const std::size_t size =
        lzo_chunk_codec.compress(uncompressed, compressed.reserve_tail(output_chunk_capacity));
    const std::string_view stored =
        size < uncompressed.size() ? std::string_view(compressed.data(), size) : uncompressed;
    output.append_big_endian<std::uint32_t>(uncompressed.size());
    output.append_big_endian<std::uint32_t>(stored.size());
    output.append_big_endian<std::uint32_t>(compute_adler32(uncompressed));
    output.append(stored);
  }
}

}  // namespace faro
