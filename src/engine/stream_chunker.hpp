#pragma once

#include "engine/map_task.hpp"

namespace faro {

/// Decodes a stream, and cuts it into chunks at multiples of the input's chunk size. The chunks
/// therefore do not depend on which ranks map them.
class StreamChunker final : private detail::SplitContext {
 public:
  /// All references must outlive this.
  StreamChunker(Communicator& communicator, BlockStore& store, const MapPlan& plan,
                std::size_t group_index, const detail::Source& source, InputOptions options);

  bool is_finished() const { return next_begin_ == Split::end_of_item; }
  bool is_shared() const { return group_.is_pinned; }

  /// Requires that the stream is not finished.
  MapTask read_chunk();

 private:
  const InputOptions& get_options() const override { return options_; }
  void advance(std::uint64_t /*byte_count*/) override { communicator_.poll(); }
  void add_to_counter(std::string_view /*name*/, std::int64_t /*amount*/) override {}
  void skip_record(const std::string& message, std::string_view /*record*/) override {
    throw Error(message);
  }
  DecodedFile* get_decoded_file() override { return &file_; }

  void decode_until(std::uint64_t offset);

  Communicator& communicator_;
  std::size_t group_index_;
  const MapPlan::Group& group_;
  const InputItem& item_;
  std::uint64_t chunk_size_;
  const detail::Source& source_;
  InputOptions options_;
  DecodedFile file_;
  Buffer read_buffer_;
  TaskId next_id_;
  std::uint64_t next_begin_ = 0;
  std::optional<std::uint64_t> next_record_offset_;
};

}  // namespace faro
