#pragma once

#include "comm/communicator.hpp"
#include "io/decoded_file.hpp"

namespace faro {

/// The DecodedFile of each item of one input that has needed one on this rank, by item index.
class DecodedFiles {
 public:
  /// All arguments but `encoding` must outlive this.
  DecodedFiles(Communicator& communicator, BlockStore& store, const std::vector<InputItem>& items,
               std::string encoding)
      : communicator_(communicator), store_(store), items_(items), encoding_(std::move(encoding)) {}

  DecodedFile& get_file(std::uint32_t item_index) {
    return files_
        .try_emplace(item_index, items_[item_index], encoding_, store_,
                     [this](std::uint64_t /*size*/) { communicator_.poll(); })
        .first->second;
  }

  void close_file(std::uint32_t item_index) { files_.erase(item_index); }
  void close_all() { files_.clear(); }

 private:
  Communicator& communicator_;
  BlockStore& store_;
  const std::vector<InputItem>& items_;
  std::string encoding_;
  std::map<std::uint32_t, DecodedFile> files_;
};

struct IndexSettings {
  std::vector<std::uint32_t> item_indices;  ///< The items to examine.
  InputOptions options;
  bool converts_text = false;
  bool allows_streams = true;
  std::uint64_t max_seek_spacing = 0;
  /// How much of the data that a scan decodes a rank may keep for the map phase.
  std::uint64_t cache_bytes = 0;
  std::size_t cache_block_size = 0;
};

/// Collective: sets the `access` of compressed and converted files, and builds the seek index of
/// each that can have one. The data that the scans keep goes to `decoded_files`.
void index_items(Communicator& communicator, std::vector<InputItem>& items,
                 const IndexSettings& settings, DecodedFiles& decoded_files);

}  // namespace faro
