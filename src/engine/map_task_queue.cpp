#include "engine/map_task_queue.hpp"

namespace faro {
namespace {

using namespace std::chrono_literals;

/// Sets a flag until the end of a scope.
class ScopedFlag {
 public:
  explicit ScopedFlag(bool& flag) : flag_(flag) { flag_ = true; }
  ScopedFlag(const ScopedFlag&) = delete;
  ~ScopedFlag() { flag_ = false; }

 private:
  bool& flag_;
};

std::deque<TaskScheduler::TaskRange> get_initial_ranges(const MapPlan& plan, int rank) {
  std::deque<TaskScheduler::TaskRange> ranges;
  for (const MapPlan::Group& group : plan.groups) {
    if (group.rank != rank) continue;
    if (ranges.empty() || ranges.back().end != group.first_task ||
        ranges.back().is_pinned != group.is_pinned)
      ranges.push_back({group.first_task, group.first_task, group.is_pinned});
    ranges.back().end += group.task_count;
  }
  return ranges;
}

}  // namespace

MapTaskQueue::MapTaskQueue(Communicator& communicator, BlockStore& store, const MapPlan& plan,
                           const detail::Stage& stage, InputOptions options, Schedule schedule)
    : communicator_(communicator),
      store_(store),
      plan_(plan),
      stage_(stage),
      options_(std::move(options)),
      is_stealing_(
          schedule == Schedule::stealing && communicator.size() > 1 &&
          std::any_of(plan.groups.begin(), plan.groups.end(),
                      [](const auto& group) { return !group.is_pinned || group.is_stream; })),
      scheduler_(
          communicator.rank(), communicator.size(), get_initial_ranges(plan, communicator.rank()),
          [&communicator](int destination, const TaskScheduler::Message& message) {
            const auto kind = static_cast<char>(MapMessage::scheduler);
            communicator.send_on_channel(destination, {&kind, 1},
                                         {reinterpret_cast<const char*>(&message), sizeof message});
          }),
      chunk_sharing_(communicator, store, plan, scheduler_) {
  if (!is_stealing_) return;
  constexpr std::size_t blocks_in_flight = 32;
  communicator_.open_channel(blocks_in_flight * store.get_block_size());
  communicator_.set_channel_service([this] {
    // A probe for messages may yield the CPU, so it is not done for every block.
    if (Clock::now() - last_service_time_ >= (chunk_sharing_.is_used() ? 250us : 2ms))
      serve_channel();
  });
}

void MapTaskQueue::close() {
  communicator_.set_channel_service({});
  if (is_stealing_) communicator_.close_channel();
}

void MapTaskQueue::serve_channel() {
  if (is_serving_channel_) return;  // Storing a block calls `poll`, which re-enters here.
  const ScopedFlag reentrancy_guard(is_serving_channel_);
  communicator_.receive_on_channel([&](int source, std::string_view message) {
    const auto kind = static_cast<MapMessage>(message.front());
    if (kind != MapMessage::scheduler)
      return chunk_sharing_.receive(source, kind, message.substr(1));
    scheduler_.receive(source, load<TaskScheduler::Message>(message.data() + 1));
  });
  scheduler_.grant_requests(get_seconds_since(start_time_));
  chunk_sharing_.serve_requests(chunker_ ? &*chunker_ : nullptr);
  last_service_time_ = Clock::now();
}

MapTask MapTaskQueue::make_task(std::uint64_t index, std::size_t group_index) {
  const MapPlan::Group& group = plan_.groups[group_index];
  MapTask task{make_task_id(index), make_task_id(index + 1), group_index};
  if (group.task_count == 1) {
    task.ranges = group.ranges;
    return task;
  }
  if (std::exchange(divided_group_index_, group_index) != group_index) {
    divided_group_ = split_evenly(plan_.inputs[group.input_index].listing.items, group.ranges,
                                  group.task_count, [&](const InputItem& item) {
                                    return stage_.inputs[group.input_index].source->is_splittable(
                                        item, options_);
                                  });
  }
  task.ranges = divided_group_[index - group.first_task].ranges;
  return task;
}

std::optional<MapTask> MapTaskQueue::find_local_task() {
  const Clock::duration last_task_time =
      Clock::now() - std::exchange(last_acquire_time_, Clock::now());
  if (std::optional<MapTask> chunk = chunk_sharing_.take_received_chunk()) {
    // Prefetching hides decoding latency. It is skipped after a slow task, so that idle ranks can
    // take the chunk.
    if (last_task_time < 250ms && get_steal_count() > 1) chunk_sharing_.request_chunk();
    return chunk;
  }
  for (;;) {
    if (chunker_ && !chunker_->is_finished()) {
      const ScopedFlag reentrancy_guard(is_serving_channel_);  // The chunker is not reentrant.
      return chunker_->read_chunk();
    }
    if (chunker_ && chunker_->is_shared()) chunk_sharing_.finish_shared_stream();
    chunker_.reset();

    const std::optional<std::uint64_t> index =
        scheduler_.acquire_task(get_seconds_since(start_time_));
    if (!index) return std::nullopt;
    const auto group = std::prev(std::partition_point(
        plan_.groups.begin(), plan_.groups.end(),
        [&](const MapPlan::Group& other) { return other.first_task <= *index; }));
    const auto group_index = static_cast<std::size_t>(group - plan_.groups.begin());
    if (!group->is_stream) return make_task(*index, group_index);
    chunker_.emplace(communicator_, store_, plan_, group_index,
                     *stage_.inputs[group->input_index].source, options_);
  }
}

std::optional<MapTask> MapTaskQueue::acquire_task(Wait wait) {
  for (Backoff backoff;; communicator_.pause(backoff)) {
    communicator_.poll();
    if (is_stealing_) serve_channel();
    if (std::optional<MapTask> task = find_local_task()) return task;
    if (!is_stealing_ || wait == Wait::never) return std::nullopt;
    chunk_sharing_.request_chunk();
    if (wait == Wait::until_finished) scheduler_.report_idle();
    if (wait == Wait::for_chunk ? !chunk_sharing_.is_request_pending() : scheduler_.is_finished())
      return std::nullopt;
  }
}

}  // namespace faro
