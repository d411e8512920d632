#include "engine/map_plan.hpp"

#include <fmt/format.h>

#include "comm/collectives.hpp"
#include "io/output_layout.hpp"

namespace faro {
namespace {

/// A checkpoint saves no more than a group at a time, so it needs several per rank. Each drains the
/// combining table, so it should not have many.
std::uint64_t get_checkpoint_group_size(std::uint64_t rank_cost) {
  constexpr std::uint64_t min_size = 1 << 20;
  constexpr std::uint64_t max_size = 288 << 20;
  // Slightly more than half, so that no third group is needed for a small remainder.
  return std::clamp(rank_cost / 2 + rank_cost / 16, min_size, max_size);
}

/// More tasks balance better, but each repeats the mapper's hooks and, if it is isolated, drains
/// the combining table.
std::uint64_t get_tasks_per_rank(const detail::Stage::Input& input, const detail::Stage& stage) {
  if (stage.has_inexact_combiner) return 8;
  return input.has_hooks ? 16 : 64;
}

void check_same_items(const Checkpoint& checkpoint, const std::vector<InputItem>& saved,
                      const std::vector<InputItem>& current) {
  for (std::size_t i = 0; i < std::min(saved.size(), current.size()); ++i) {
    if (saved[i].path != current[i].path) {
      checkpoint.throw_unusable(
          fmt::format("comes from other inputs: {} then, {} now", saved[i].path, current[i].path));
    }
    if (saved[i].size == current[i].size && saved[i].modified_time == current[i].modified_time &&
        saved[i].metadata != current[i].metadata) {
      checkpoint.throw_unusable(
          fmt::format("comes from a run that read {} with other settings: {} then, {} now",
                      current[i].path, quote(saved[i].metadata), quote(current[i].metadata)));
    }
    if (saved[i].size != current[i].size || saved[i].modified_time != current[i].modified_time) {
      checkpoint.throw_unusable(
          fmt::format("comes from other inputs: {} has changed", current[i].path));
    }
  }
  if (saved.size() != current.size()) {
    checkpoint.throw_unusable(fmt::format("comes from other inputs: {} files then, {} now",
                                          saved.size(), current.size()));
  }
}

/// As in "5", or "5c3" for chunk 3 of task 5.
std::string format_task_id(TaskId id) {
  const std::uint64_t chunk_number = get_chunk_number(id);
  return std::to_string(get_task_index(id)) +
         (chunk_number == 0 ? "" : fmt::format("c{}", chunk_number));
}

TaskId parse_task_id(std::string_view text) {
  const std::vector<std::string_view> numbers = split_at(text, 'c');
  return make_task_id(parse<std::uint64_t>(numbers.front())) +
         (numbers.size() == 1 ? 0 : parse<std::uint64_t>(numbers.back()));
}

SavedBatches find_saved_batches(const Checkpoint& checkpoint, const StagePlan& stage_plan) {
  const std::string prefix = stage_plan.make_checkpoint_key("map-");
  SavedBatches batches;
  for (const std::string_view name : checkpoint.get_record_names()) {
    if (!name.starts_with(prefix)) continue;
    const std::vector<std::string_view> ids = split_at(name.substr(prefix.size()), '-');
    const TaskId first = parse_task_id(ids.front());
    batches[first] = ids.size() == 1 ? first + make_task_id(1) : parse_task_id(ids.back());
  }
  return batches;
}

}  // namespace

bool MapPlan::is_checkpointed(TaskId id) const {
  const auto next = saved_batches.upper_bound(id);
  return next != saved_batches.begin() && id < std::prev(next)->second;
}

std::uint64_t MapPlan::get_pending_bytes() const {
  std::uint64_t bytes = 0;
  for (const Group& group : groups) {
    if (!group.is_stream && is_checkpointed(make_task_id(group.first_task))) continue;
    for (const InputRange& range : group.ranges)
      bytes += get_range_size(inputs[group.input_index].listing.items, range);
  }
  return bytes;
}

std::string make_batch_key(const StagePlan& stage_plan, TaskId first, TaskId end) {
  const bool is_one_task = end == first + make_task_id(1);
  return stage_plan.make_checkpoint_key("map-" + format_task_id(first) +
                                        (is_one_task ? "" : "-" + format_task_id(end)));
}

struct MapPlanner::InputPlan {
  std::vector<InputItem> items;
  std::vector<InputItem> dependencies;
  std::uint64_t fixed_split_size = 0;
  std::uint64_t min_split_size = 0;
  std::uint64_t chunk_size = 0;
  std::vector<TaskGroup> groups{};

  void serialize(auto& ar, unsigned /*version*/) {
    ar& items& dependencies& fixed_split_size& min_split_size& chunk_size& groups;
  }
};

bool MapPlanner::is_stealing() const {
  return config_.schedule == Schedule::stealing && communicator_.size() > 1;
}

std::uint64_t MapPlanner::get_rank_cost(const std::vector<InputItem>& items) const {
  std::uint64_t cost = 0;
  for (const InputItem& item : items) cost += item.get_cost();
  return cost / static_cast<std::uint64_t>(communicator_.size()) + 1;
}

MapPlanner::InputPlan MapPlanner::load_or_start_input_plan(const InputListing& listing,
                                                           const std::string& key) const {
  InputPlan plan{listing.items, listing.dependencies,
                 listing.split_size == 0 ? 0 : config_.split_size.value_or(listing.split_size),
                 listing.min_split_size};
  for (std::uint32_t i = 0; i < plan.items.size() && plan.items[i].required_rank >= 0; ++i) {
    plan.groups.push_back(
        {{{i, 0, Split::end_of_item}}, plan.items[i].size + 1, plan.items[i].required_rank});
  }
  if (checkpoint_ == nullptr || !checkpoint_->contains(key)) return plan;

  auto saved = deserialize_from_string<InputPlan>(checkpoint_->load(key));
  check_same_items(*checkpoint_, saved.items, plan.items);
  check_same_items(*checkpoint_, saved.dependencies, plan.dependencies);
  for (std::size_t i = 0; i < saved.items.size(); ++i)
    saved.items[i].changed_time = plan.items[i].changed_time;
  return saved;
}

IndexSettings MapPlanner::make_index_settings(const detail::Source& source,
                                              const InputPlan& plan) const {
  const std::uint64_t split_size =
      plan.fixed_split_size != 0 ? plan.fixed_split_size : config_.split_size.value_or(0);
  // Examining a file has a cost, so only those that are a large part of the input are split. With
  // fixed splits, that choice must not depend on the rank count.
  std::uint64_t min_cost = get_rank_cost(plan.items) / 4;
  if (plan.fixed_split_size != 0) {
    min_cost = split_size / 16;
  } else if (communicator_.size() == 1 && split_size == 0 && checkpoint_ == nullptr) {
    return {};
  }
  IndexSettings settings{
      .item_indices = {},
      .options = config_.input,
      .converts_text = source.converts_text(),
      .allows_streams = is_stealing() || split_size != 0 || checkpoint_ != nullptr,
      .max_seek_spacing = std::min(default_seek_spacing, split_size == 0 ? ~0UL : split_size),
      .cache_bytes = budget_.get_block_store_bytes() / 2,
      .cache_block_size = budget_.block_size};
  for (std::uint32_t i = 0; i < plan.items.size(); ++i) {
    const InputItem& item = plan.items[i];
    if (item.get_cost() > std::max(min_cost, split_size == 0 ? plan.min_split_size : 0) &&
        source.has_decodable_items())
      settings.item_indices.push_back(i);
  }
  return settings;
}

void MapPlanner::plan_input_groups(const detail::Stage::Input& input, InputPlan& plan) const {
  const auto is_splittable = [&](const InputItem& item) {
    return input.source->is_splittable(item, config_.input);
  };
  if (plan.fixed_split_size != 0) {
    plan.chunk_size = plan.fixed_split_size;
    plan.groups =
        plan_fixed_size_groups(plan.items, communicator_.size(), plan.chunk_size, is_splittable);
    return;
  }
  const std::uint64_t rank_cost = get_rank_cost(plan.items);
  std::optional<std::uint64_t> group_size = config_.split_size;
  if (!group_size && checkpoint_ != nullptr) group_size = get_checkpoint_group_size(rank_cost);
  plan.groups = plan_groups(plan.items, communicator_.size(), group_size, is_splittable);

  const std::uint64_t task_cost =
      std::max(rank_cost / get_tasks_per_rank(input, stage_plan_.stage), plan.min_split_size);
  // A rank holds up to three chunks. With a checkpoint each is saved alone, so they are larger.
  constexpr std::uint64_t max_chunk_size = 32 << 20;
  plan.chunk_size = config_.split_size.value_or(std::min(
      {checkpoint_ != nullptr ? 8 * task_cost : task_cost, max_chunk_size, budget_.total / 16}));
  if (!is_stealing() || config_.split_size) return;
  for (TaskGroup& group : plan.groups) {
    std::uint64_t cost = 0;
    for (const InputRange& range : group.ranges)
      cost += (get_range_size(plan.items, range) + 1) *
              plan.items[range.item_index].get_cost_per_byte();
    if (!is_stream_group(plan.items, group))
      group.task_count =
          static_cast<std::uint32_t>(std::clamp<std::uint64_t>(cost / task_cost, 1, 1024));
  }
}

void MapPlanner::add_input(MapPlan& plan,
                           const std::function<void(const InputListing&)>& check_listing) {
  const std::size_t input_index = plan.inputs.size();
  const detail::Stage::Input& stage_input = stage_plan_.stage.inputs[input_index];
  const std::string key = stage_plan_.make_checkpoint_key("input", input_index);
  MapPlan::Input& input = plan.inputs.emplace_back();
  InputPlan input_plan = broadcast(communicator_, [&] {
    input.listing = stage_input.source->list_items(config_.input);
    check_listing(input.listing);
    return load_or_start_input_plan(input.listing, key);
  });
  std::vector<InputItem>& items = input.listing.items;
  input.decoded_files.emplace(communicator_, store_, items, config_.input.encoding);
  items = input_plan.items;
  if (input_plan.groups.empty()) {
    index_items(communicator_, items, make_index_settings(*stage_input.source, input_plan),
                *input.decoded_files);
    input_plan.items = items;
    std::tie(input_plan.groups, input_plan.chunk_size) = broadcast(communicator_, [&] {
      plan_input_groups(stage_input, input_plan);
      if (checkpoint_ != nullptr) checkpoint_->save(key, serialize_to_string(input_plan));
      return std::pair(input_plan.groups, input_plan.chunk_size);
    });
  }
  input.chunk_size = input_plan.chunk_size;

  if (checkpoint_ != nullptr && checkpoint_->contains(key)) {
    constexpr std::uint64_t map_cost_over_load_cost = 8;
    std::uint64_t task = plan.get_task_count();
    for (TaskGroup& group : input_plan.groups) {
      if (plan.is_checkpointed(make_task_id(task))) group.cost /= map_cost_over_load_cost;
      task += group.task_count;
    }
    assign_groups(input_plan.groups, communicator_.size());
  }
  const std::uint64_t rank_cost = get_rank_cost(items);
  for (TaskGroup& group : input_plan.groups) {
    const bool is_stream = is_stream_group(items, group);
    // Idle ranks ask a large stream's rank for chunks, so they must know which rank that is.
    const bool is_pinned = (!items.empty() && items.front().required_rank >= 0) ||
                           (is_stream && group.cost > rank_cost / 4);
    const std::uint64_t task = plan.get_task_count();
    plan.groups.push_back({std::move(group), input_index, task, is_stream, is_pinned});
  }
}

MapPlan MapPlanner::make_plan(const std::function<void(const InputListing&)>& check_listing) {
  MapPlan plan;
  if (checkpoint_ != nullptr) plan.saved_batches = find_saved_batches(*checkpoint_, stage_plan_);
  while (plan.inputs.size() < stage_plan_.stage.inputs.size()) add_input(plan, check_listing);
  if (plan.groups.size() > max_task_count) {
    throw Error(fmt::format("a stage cannot have more than {} splits; raise {}", max_task_count,
                            config_.names.split_size));
  }
  return plan;
}

}  // namespace faro
