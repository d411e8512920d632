#include "formats/hdf5/leaf_blocks.hpp"

#include <faro/table_schema.hpp>
#include <faro/text.hpp>

#include "util/byte_reader.hpp"

namespace faro::hdf5 {
namespace {

class RebasedOffsets final : public BlockSource {
 public:
  RebasedOffsets(Blocks offsets, std::uint64_t base) : offsets_(std::move(offsets)), base_(base) {}

  std::string_view next() override {
    const std::string_view block = offsets_.next();
    char* const destination = rebased_.reserve_tail(block.size());
    for (std::size_t position = 0; position < block.size(); position += 8)
      store(destination + position, load<std::uint64_t>(block.data() + position) + base_);
    return {destination, block.size()};
  }

 private:
  BlockReader offsets_;
  std::uint64_t base_;
  Buffer rebased_;
};

class NarrowedIntegers final : public BlockSource {
 public:
  explicit NarrowedIntegers(Blocks integers) : integers_(std::move(integers)) {}

  std::string_view next() override {
    const std::string_view block = integers_.next();
    narrowed_.clear();
    for (std::size_t position = 0; position < block.size(); position += sizeof(Int128))
      narrowed_.append_raw(static_cast<std::int64_t>(load<Int128>(block.data() + position)));
    return narrowed_.view();
  }

 private:
  BlockReader integers_;
  Buffer narrowed_;
};

ByteReader open_byte_reader(Blocks blocks) {
  return {std::make_unique<BlockByteSource>(std::make_unique<BlockReader>(std::move(blocks))),
          "a text column"};
}

class PaddedTexts final : public BlockSource {
 public:
  PaddedTexts(Blocks offsets, Blocks data, std::size_t width)
      : offsets_(open_byte_reader(std::move(offsets))),
        data_(open_byte_reader(std::move(data))),
        width_(width) {}

  std::string_view next() override {
    constexpr std::size_t batch_bytes = 1 << 18;
    for (padded_.clear(); padded_.size() < batch_bytes && !offsets_.is_at_end();) {
      const std::string_view text =
          data_.read_exact(load<std::uint64_t>(offsets_.read_exact(8).data()) - data_.offset());
      if (text.ends_with('\0')) {
        throw Error(quote(text) +
                    " ends in a NUL byte, which a fixed-width string would lose; omit "
                    "--hdf5-strings fixed");
      }
      padded_.append(text);
      std::fill_n(padded_.extend(width_ - text.size()), width_ - text.size(), '\0');
    }
    return padded_.view();
  }

 private:
  ByteReader offsets_;
  ByteReader data_;
  std::size_t width_;
  Buffer padded_;
};

}  // namespace

std::unique_ptr<BlockSource> open_rebased_offsets(Blocks offsets, std::uint64_t base) {
  return std::make_unique<RebasedOffsets>(std::move(offsets), base);
}

std::unique_ptr<BlockSource> open_narrowed_integers(Blocks integers) {
  return std::make_unique<NarrowedIntegers>(std::move(integers));
}

std::unique_ptr<BlockSource> open_padded_texts(Blocks offsets, Blocks data, std::size_t width) {
  return std::make_unique<PaddedTexts>(std::move(offsets), std::move(data), width);
}

}  // namespace faro::hdf5
