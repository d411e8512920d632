#include "io/decoded_file.hpp"

#include <fmt/format.h>

#include "codec/text_encoding.hpp"
#include "util/serialization.hpp"

namespace faro {
namespace {

using Access = InputItem::Access;

class RawFileSource final : public ByteSource {
 public:
  RawFileSource(std::shared_ptr<const File> file, std::uint64_t file_size, std::uint64_t offset,
                std::function<void(std::uint64_t)> advance)
      : file_(std::move(file)),
        file_size_(file_size),
        offset_(offset),
        advance_(std::move(advance)) {}

  std::size_t read(char* destination, std::size_t size) override {
    if (file_size_ == 0 && file_->read_at(0, destination, 1) != 0) {
      throw Error(file_->name() +
                  " has grown from 0 bytes, or is a special file that does not report its size");
    }
    size = std::min(size, file_size_ - std::min(offset_, file_size_));
    if (file_->read_at(offset_, destination, size) != size) {
      throw Error(fmt::format("{} shrank while the job was reading it; it had {} bytes",
                              file_->name(), file_size_));
    }
    offset_ += size;
    advance_(size);
    return size;
  }

 private:
  std::shared_ptr<const File> file_;
  std::uint64_t file_size_;
  std::uint64_t offset_;
  std::function<void(std::uint64_t)> advance_;
};

std::unique_ptr<ByteReader> open_decompressed(const InputItem& file, const OpenRaw& open_raw) {
  auto raw = std::make_unique<ByteReader>(open_raw(0), file.path);
  const Codec* codec = find_codec_for_path(file.path);
  if (codec == nullptr) return raw;
  return std::make_unique<ByteReader>(codec->open(std::move(raw)), file.path);
}

}  // namespace

OpenRaw open_raw_file(const InputItem& file, std::function<void(std::uint64_t)> advance) {
  return [handle = std::make_shared<const File>(File::open(file.path)), size = file.size,
          advance = std::move(advance)](std::uint64_t offset) {
    return std::make_unique<RawFileSource>(handle, size, offset, advance);
  };
}

bool probe_access(InputItem& file, const InputOptions& options, bool converts_text) {
  const OpenRaw open_raw = open_raw_file(file, [](std::uint64_t /*size*/) {});
  const Codec* codec = find_codec_for_path(file.path);
  if (!detect_encoding(open_decompressed(file, open_raw)->peek(4), options.encoding).empty()) {
    // Offsets in converted text mean nothing to a reader that may open the unconverted bytes.
    file.is_converted = converts_text;
    if (converts_text) file.access = Access::stream;
    return false;
  }
  if (codec == nullptr) return false;
  const SplitMode mode = probe_split_mode({*codec, file.path, file.size, open_raw});
  file.access = mode == SplitMode::single_stream ? Access::stream : Access::indexed;
  return mode == SplitMode::parallel_scan;
}

class DecodedFile::Reader final : public ByteSource {
 public:
  Reader(DecodedFile& file, std::uint64_t offset, std::uint64_t retain_offset,
         std::uint64_t retain_size)
      : file_(file), offset_(offset), retain_offset_(retain_offset), retain_size_(retain_size) {}

  ~Reader() override {
    Decoder& idle = file_.idle_decoder_;
    if (decoder_.source && (!idle.source || decoder_.offset > idle.offset))
      idle = std::move(decoder_);
  }

  std::size_t read(char* destination, std::size_t size) override {
    const auto next = file_.blocks.upper_bound(offset_);
    std::size_t read_size = 0;
    if (next != file_.blocks.begin()) {
      const auto& [start, block] = *std::prev(next);
      if (offset_ - start < block->size())
        read_size = block->read(read_buffer_).substr(offset_ - start).copy(destination, size);
    }
    if (read_size == 0 && offset_ < file_.stream_size.value_or(Split::end_of_item))
      read_size = decode(destination,
                         next == file_.blocks.end() ? size : std::min(size, next->first - offset_));
    offset_ += read_size;
    return read_size;
  }

 private:
  std::size_t decode(char* destination, std::size_t size) {
    if (!decoder_.source || decoder_.offset != offset_) {
      if (decoder_.source) file_.idle_decoder_ = std::move(decoder_);
      decoder_ = file_.take_decoder(offset_);
    }
    const std::size_t read_size = decoder_.source->read(destination, size);
    decoder_.offset += read_size;
    if (decoder_.offset > retain_offset_ &&
        offset_ - std::min(offset_, retain_offset_) < retain_size_)
      file_.add_bytes(offset_, {destination, read_size}, file_.get_block_size());
    return read_size;
  }

  DecodedFile& file_;
  std::uint64_t offset_;
  std::uint64_t retain_offset_;
  std::uint64_t retain_size_;
  Decoder decoder_;
  Buffer read_buffer_;
};

DecodedFile::DecodedFile(const InputItem& file, std::string encoding, BlockStore& store,
                         std::function<void(std::uint64_t)> advance)
    : file_(file), encoding_(std::move(encoding)), store_(store), advance_(std::move(advance)) {
  if (!file.seek_index.empty()) index_ = deserialize_from_string<SeekIndex>(file.seek_index);
}

std::unique_ptr<ByteSource> DecodedFile::open(std::uint64_t offset, std::uint64_t retain_offset,
                                              std::uint64_t retain_size) {
  return std::make_unique<Reader>(*this, offset, retain_offset, retain_size);
}

DecodedFile::Decoder DecodedFile::take_decoder(std::uint64_t offset) {
  // Decoding from a seek point is faster if one lies between the idle decoder and `offset`.
  const auto next_point = std::partition_point(
      index_.points.begin(), index_.points.end(),
      [&](const SeekPoint& point) { return point.decoded_offset <= idle_decoder_.offset; });
  const bool is_reusable =
      idle_decoder_.source && idle_decoder_.offset <= offset &&
      (next_point == index_.points.end() || next_point->decoded_offset >= offset);
  Decoder decoder;
  if (is_reusable) {
    decoder = std::exchange(idle_decoder_, {});
  } else if (file_.access == Access::indexed) {
    if (offset > 0) idle_decoder_ = {};  // A read of the file's head does not end the sequence.
    const CompressedFile compressed{*find_codec_for_path(file_.path), file_.path, file_.size,
                                    open_raw_file(file_, advance_)};
    decoder = {open_decoded(compressed, index_, offset), offset};
  } else {
    std::unique_ptr<ByteReader> bytes = open_decompressed(file_, open_raw_file(file_, advance_));
    const std::string encoding = detect_encoding(bytes->peek(4), encoding_);
    decoder.source =
        file_.is_converted ? convert_to_utf8(std::move(bytes), encoding) : std::move(bytes);
  }
  discard_bytes(*decoder.source, offset - std::exchange(decoder.offset, offset));
  return decoder;
}

// Blocks of this size come from the heap and stay in cache, which suits data that is read soon.
std::size_t DecodedFile::get_block_size() const {
  return std::clamp<std::size_t>(store_.get_block_size() / 2, 4 << 10, 120 << 10);
}

void DecodedFile::add_bytes(std::uint64_t offset, std::string_view bytes, std::size_t block_size) {
  for (std::size_t start = 0; start < bytes.size(); start += block_size) {
    Blocks stored;
    store_.append(stored, bytes.substr(start, block_size));
    blocks[offset + start] = std::move(stored.front());
  }
}

void DecodedFile::erase_blocks(std::uint64_t begin, std::uint64_t end) {
  auto block = blocks.lower_bound(begin);
  while (block != blocks.end() && block->first + block->second->size() <= end)
    block = blocks.erase(block);
}

}  // namespace faro
