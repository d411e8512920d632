#pragma once

#include <faro/detail/job/task.hpp>
#include <faro/detail/types/decode_buffer.hpp>

namespace faro {

/// A list of Writables that spills when it exceeds the memory budget, for a reducer that needs
/// several passes over a group's values. `out.spool<T>()` creates one.
template <class T>
class Spool {
 public:
  explicit Spool(detail::Task& task) : task_(task) {
    if (task.free_buffers.empty()) return;
    tail_ = std::move(task.free_buffers.back());
    task.free_buffers.pop_back();
    tail_.clear();
  }
  Spool(const Spool&) = delete;
  ~Spool() { task_.free_buffers.push_back(std::move(tail_)); }

  std::uint64_t size() const { return size_; }

  template <class SourceType>
  void push_back(const SourceType& value) {
    static_assert(detail::is_writable_as<SourceType, T>(), "faro: wrong value type for this spool");
    detail::encode<T, detail::Form::compact>(tail_, value);
    ++size_;
    if (tail_.size() < task_.block_size) return;
    if (!stored_blocks_) stored_blocks_ = task_.make_block_list();
    stored_blocks_->append(tail_.view());
    tail_.clear();
  }

  void clear() {
    stored_blocks_.reset();
    tail_.clear();
    size_ = 0;
  }

  /// Calls `visit` for each value in order, with the type that a reducer would receive.
  void for_each(auto&& visit) const {
    detail::DecodeBuffer<T> value;
    const auto visit_block = [&](std::string_view block) {
      for (const char* next = block.data(); next != block.data() + block.size();)
        visit(value.read_value(next));
    };
    if (stored_blocks_) {
      const auto blocks = stored_blocks_->read();
      for (const std::string_view block : detail::BlockRange(*blocks)) visit_block(block);
    }
    visit_block(tail_.view());
  }

 private:
  static_assert(!detail::Null<T>,
                "faro: a spool of NullWritable stores no data; use a counter instead");

  detail::Task& task_;
  std::unique_ptr<detail::BlockList> stored_blocks_;
  detail::Buffer tail_;
  std::uint64_t size_ = 0;
};

}  // namespace faro
