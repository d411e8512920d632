#include "engine/task_input.hpp"

#include <faro/text.hpp>

#include <fmt/format.h>

#include "util/check.hpp"

namespace faro {

void TaskInput::start_task(MapTask task, RunningTask& running_task) {
  FARO_CHECK(!split_);
  task_ = std::move(task);
  running_task_ = &running_task;
  input_index_ = plan_.groups[task_.group_index].input_index;
  range_index_ = 0;
}

void TaskInput::close_split() {
  const InputRange& range = task_.ranges[range_index_++];
  MapPlan::Input& input = plan_.inputs[input_index_];
  const InputItem& item = input.listing.items[range.item_index];
  stage_.inputs[input_index_].source->check_unchanged(item);
  last_end_ = {input_index_, range.item_index, range.end, split_->next_record_offset};
  split_.reset();
  if (decoded_file_ == nullptr) return;
  if (item.access == InputItem::Access::stream) {
    decoded_file_->blocks.clear();
  } else {
    decoded_file_->erase_blocks(
        range.begin - std::min(range.begin, lookbehind_bytes + running_task_->block_size * 2),
        range.end - std::min(range.end, lookbehind_bytes));
  }
  if (range.end == Split::end_of_item && decoded_file_->blocks.empty())
    input.decoded_files->close_file(range.item_index);
}

detail::InputSplit* TaskInput::open_next_split() {
  communicator_.poll();
  if (split_) close_split();
  if (range_index_ == task_.ranges.size()) return nullptr;

  const InputRange& range = task_.ranges[range_index_];
  MapPlan::Input& input = plan_.inputs[input_index_];
  const InputItem& item = input.listing.items[range.item_index];
  decoded_file_ = item.access == InputItem::Access::direct
                      ? nullptr
                      : &input.decoded_files->get_file(range.item_index);
  if (item.access == InputItem::Access::stream) {
    decoded_file_->blocks = std::move(task_.blocks);
    decoded_file_->stream_size = task_.stream_size;
  }
  split_ = stage_.inputs[input_index_].source->open_split(item, range, *this);
  const bool follows_last_split = last_end_.input_index == input_index_ &&
                                  last_end_.item_index == range.item_index &&
                                  last_end_.offset == range.begin;
  split_->first_record_offset = task_.first_record_offset;
  if (follows_last_split && !task_.first_record_offset)
    split_->first_record_offset = last_end_.next_record_offset;
  return split_.get();
}

void TaskInput::advance(std::uint64_t byte_count) {
  communicator_.advance(byte_count);
  communicator_.poll();
}

void TaskInput::skip_record(const std::string& message, std::string_view record) {
  const std::uint64_t limit = options_.max_bad_records;
  if (++skipped_count_ <= limit) return running_task_->log_skipped_record(message, record);
  throw Error(fmt::format("{}, in {}{}", message, quote(record),
                          limit == 0 ? "" : fmt::format("; more than {} records are bad", limit)));
}

}  // namespace faro
