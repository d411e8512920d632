#pragma once

#include <map>

#include "codec/seek_index.hpp"
#include "io/input_list.hpp"
#include "storage/block_store.hpp"

namespace faro {

/// Blocks of a file's decoded bytes, by their decoded offsets. They do not overlap.
using DecodedBlocks = std::map<std::uint64_t, std::shared_ptr<const Block>>;

/// Returns the bytes of a file on disk from an offset up to the size that it had when it was
/// listed. `advance` is called with the size of each read.
OpenRaw open_raw_file(const InputItem& file, std::function<void(std::uint64_t)> advance);

/// Chooses how a compressed file, or one that `converts_text` and needs conversion, can be split.
/// Returns whether all ranks should scan parts of it to build its seek index.
bool probe_access(InputItem& file, const InputOptions& options, bool converts_text);

/// Random access, on one rank, to the decoded bytes of an indexed file or a stream.
///
/// A read is served from `blocks` if possible, and otherwise by a decoder. One decoder is kept
/// between reads, so consecutive splits decode each byte once. In a stream, a read before that
/// decoder's position decodes the file again from its start.
class DecodedFile {
 public:
  DecodedBlocks blocks;
  std::optional<std::uint64_t> stream_size;  ///< Of a stream, once its end has been reached.

  /// `file` and `store` must outlive this. `advance` is as in `open_raw_file`.
  DecodedFile(const InputItem& file, std::string encoding, BlockStore& store,
              std::function<void(std::uint64_t)> advance);

  /// Of the bytes that the result decodes, about `retain_size` from `retain_offset` on are added to
  /// `blocks`.
  std::unique_ptr<ByteSource> open(std::uint64_t offset,
                                   std::uint64_t retain_offset = Split::end_of_item,
                                   std::uint64_t retain_size = 0);

  /// Adds a copy of decoded bytes to `blocks`.
  void add_bytes(std::uint64_t offset, std::string_view bytes, std::size_t block_size);
  /// Erases the blocks that lie entirely between two offsets.
  void erase_blocks(std::uint64_t begin, std::uint64_t end);
  std::size_t get_block_size() const;

 private:
  class Reader;
  struct Decoder {
    std::unique_ptr<ByteSource> source;
    std::uint64_t offset = 0;
  };

  /// Returns a decoder at `offset`, or at the end of a shorter file.
  Decoder take_decoder(std::uint64_t offset);

  const InputItem& file_;
  std::string encoding_;
  BlockStore& store_;
  std::function<void(std::uint64_t)> advance_;
  SeekIndex index_;
  Decoder idle_decoder_;
};

}  // namespace faro
