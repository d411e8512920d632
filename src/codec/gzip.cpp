// gzip (RFC 1952), including BGZF, and zlib (RFC 1950). A unit is a member or a zlib stream.
#include <isa-l/igzip_lib.h>

#include "codec/stream_decoder.hpp"

namespace faro {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t gzip_fixed_header_size = 10;
constexpr std::size_t gzip_trailer_size = 8;

/// The header of the members that Faro writes. Its extra field has one subfield, "FR", whose 4-byte
/// value follows and is the compressed size of the whole member.
constexpr std::string_view sized_member_header = "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x08\0FR\x04\0"sv;

/// The sizes that the extra field of a member can store; 0 if absent.
struct MemberSizeFields {
  std::uint64_t bgzf_size = 0;
  std::uint64_t faro_size = 0;
};

/// Parses the header at the position of `input`, without consuming it.
MemberSizeFields peek_member_size(ByteReader& input) {
  constexpr std::size_t extra_offset = gzip_fixed_header_size + 2;
  constexpr int extra_flag = 0x04;
  const std::string_view header = input.peek(extra_offset);
  if (header.size() < extra_offset || !header.starts_with(gzip_magic) ||
      (header[3] & extra_flag) == 0) {
    return {};
  }
  const std::size_t extra_size = load<std::uint16_t>(&header[gzip_fixed_header_size]);
  std::string_view extra = input.peek(extra_offset + extra_size).substr(extra_offset, extra_size);
  MemberSizeFields fields;
  while (extra.size() >= 4) {
    const std::string_view value = extra.substr(4, load<std::uint16_t>(&extra[2]));
    if (extra.starts_with("BC") && value.size() == 2)
      fields.bgzf_size = load<std::uint16_t>(value.data()) + 1U;
    if (extra.starts_with("FR") && value.size() == 4)
      fields.faro_size = load<std::uint32_t>(value.data());
    extra.remove_prefix(4 + value.size());
  }
  return fields;
}

template <std::uint32_t Wrapper>
class InflateDecoder final : public StreamDecoder {
 public:
  explicit InflateDecoder(CompressedInput input)
      : StreamDecoder(std::move(input), Wrapper == ISAL_GZIP ? "gzip" : "zlib") {}

  std::uint64_t try_skip_unit(const CompressedFile& file) override {
    constexpr std::uint64_t max_compression_ratio = 1032;
    const MemberSizeFields fields = peek_member_size(*input_);
    const std::uint64_t member_size = std::max(fields.bgzf_size, fields.faro_size);
    const std::uint64_t member_offset = input_->offset();
    if (member_size < gzip_fixed_header_size + gzip_trailer_size ||
        member_size > file.size - member_offset) {
      return 0;
    }
    skip_input(file, member_size - 4);
    const std::uint64_t decoded_size = input_->template read_little_endian<std::uint32_t>();
    // Other gzip readers ignore the extra field, so a stale size must not cause an error.
    if (decoded_size > 0 && decoded_size <= max_compression_ratio * member_size &&
        (input_->is_at_end() || input_->peek(gzip_magic.size()).starts_with(gzip_magic))) {
      return decoded_size;
    }
    seek_input(file, member_offset);
    return 0;
  }

  void open_unit() override {
    constexpr std::size_t max_header_size = 1 << 17;
    input_->peek(max_header_size);  // ISA-L requires a gzip header to be in one buffer.
    isal_inflate_init(&state_);
    state_.crc_flag = Wrapper;
    lookahead_size_ = 0;
  }

 private:
  StreamStep decode_step(std::string_view input, char* destination, std::size_t capacity) override {
    input.remove_prefix(lookahead_size_);
    StreamStep step = run_stream_step(state_, input, destination, capacity, [&] {
      const int status = isal_inflate(&state_);
      return StreamStep{.is_unit_end = state_.block_state == ISAL_BLOCK_FINISH,
                        .has_failed = status < 0 || status == ISAL_NEED_DICT};
    });
    const std::size_t read_size = lookahead_size_ + step.consumed_bytes;
    const auto unused_size = static_cast<std::size_t>(state_.read_in_length) / 8;
    lookahead_size_ = std::min(read_size, step.is_unit_end ? unused_size : max_lookahead);
    step.consumed_bytes = read_size - lookahead_size_;
    return step;
  }

  inflate_state state_;
  // Bytes that ISA-L has read but that may belong to the next member, so are not yet consumed.
  std::size_t lookahead_size_ = 0;
};

}  // namespace

const Framing gzip_framing{make_unit_decoder<InflateDecoder<ISAL_GZIP>>, find_magic<gzip_magic>};
const Framing zlib_framing{make_unit_decoder<InflateDecoder<ISAL_ZLIB>>};

void encode_gzip(std::string_view block, Buffer& output) {
  thread_local Buffer workspace;
  thread_local const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->level = 2;
  stream->level_buf = as_unsigned(workspace.reserve_tail(ISAL_DEF_LVL2_DEFAULT));
  stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  stream->gzip_flag = IGZIP_GZIP_NO_HDR;  // ISA-L still writes the trailer.
  constexpr std::size_t header_size = sized_member_header.size() + 4;
  const std::size_t capacity = get_max_compressed_size(block);
  char* const member = output.reserve_tail(header_size + capacity);
  const StreamStep step = run_stream_step(*stream, block, member + header_size, capacity, [&] {
    return StreamStep{.has_failed = isal_deflate_stateless(stream.get()) != COMP_OK};
  });
  if (step.has_failed || step.consumed_bytes != block.size())
    throw Error("gzip compression failed");
  const std::size_t member_size = header_size + step.produced_bytes;
  sized_member_header.copy(member, sized_member_header.size());
  store(member + sized_member_header.size(), static_cast<std::uint32_t>(member_size));
  output.commit_tail(member + member_size);
}

std::string check_end_marker(const CompressedFile& file) {
  constexpr std::string_view end_marker =
      "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0\x1B\0\x03\0\0\0\0\0\0\0\0\0"sv;
  if (file.codec.framing != &gzip_framing || file.size < end_marker.size() ||
      peek_member_size(*file.open_reader(0)).bgzf_size == 0 ||
      file.open_reader(file.size - end_marker.size())->peek(end_marker.size()) == end_marker) {
    return "";
  }
  return file.path + " is a BGZF file without the end-of-file marker, so it may be truncated";
}

}  // namespace faro
