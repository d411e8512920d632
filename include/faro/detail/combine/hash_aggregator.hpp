#pragma once

#include <faro/detail/combine/fold.hpp>
#include <faro/detail/combine/probe_batch.hpp>

#include <new>
#include <vector>

namespace faro::detail {

/// Holds the accumulators of any keys in a CombiningTable.
template <class Job>
class HashAggregator {
 public:
  using Value = ValueOf<Job>;
  using Item = ItemOf<Job>;

  HashAggregator(Job& job, Task& task, std::size_t memory)
      : job_(job),
        task_(task),
        table_(CombiningTable::make({memory, get_key_size(task), sizeof(Payload)})),
        pending_(max_pending_count),
        heap_(task.record_limit) {
    batch_.bytes.reserve_tail(0);  // Even empty keys must be padded.
  }

  std::size_t size() const { return table_->size(); }

  template <class SourceKey, class SourceItem>
  [[gnu::always_inline]] void add(const SourceKey& key, const SourceItem& item) {
    if constexpr (uses_probes && String<KeyOf<Job>>) {
      const std::string_view bytes = get_bytes(key);
      if (probes_.accepts(bytes.size()) && !bytes.empty() &&
          can_load(bytes.data(), Probes::Key::capacity)) [[likely]]
        return add_probe({hide_object_size(bytes.data()), bytes.size()}, item);
    }
    encode_and_add(key, item);
  }

  void drain() {
    flush_batch();
    drain_table();
    update_probe_slots();
    bypass_count_ = 0;  // A drain before the table is full is no evidence for bypassing it.
  }

 private:
  /// A small accumulator is stored in the table's payload. Otherwise the payload is an index into
  /// `accumulators_`.
  static constexpr bool is_small = SmallTriviallyCopyable<Value> && alignof(Value) <= word_size;
  using Payload = std::conditional_t<is_small, Value, std::size_t>;
  /// The payload of a row whose key has no accumulator.
  static constexpr std::size_t no_index = ~std::size_t{0};
  /// A pending item keeps up to this much heap memory for reuse by the next batch.
  static constexpr std::size_t max_retained_item_bytes = 1 << 10;
  static constexpr std::size_t max_batch_bytes = 1 << 16;
  static constexpr std::size_t max_pending_count = std::clamp<std::size_t>(
      max_batch_bytes / std::max(sizeof(Item), sizeof(Value)), 1, KeyBatch::capacity);

  static constexpr std::size_t fixed_key_size = get_fixed_size<KeyOf<Job>>().value_or(0);
  static constexpr bool uses_probes = is_small && SmallTriviallyCopyable<Item> &&
                                      !HasPartition<Job> &&
                                      fixed_key_size <= CombiningTable::max_inline_key_size;
  using Probes = std::conditional_t<uses_probes, ProbeBatch<fixed_key_size, Item, sizeof(Payload)>,
                                    NullWritable>;
  /// The rest of the batch is reserved for the keys that the probes do not find.
  static constexpr std::size_t flush_count = [] {
    if constexpr (uses_probes) return max_pending_count - Probes::capacity;
    return max_pending_count;
  }();

  struct PendingItem {  // Prevents std::vector<bool> from packing its elements.
    Item value{};
  };

  static std::optional<std::size_t> get_key_size(const Task& task) {
    constexpr std::optional<std::size_t> size = get_fixed_size<KeyOf<Job>>();
    return size && task.partitioner == Partitioner::custom ? partition_prefix_size + *size : size;
  }

  const auto& decode_key(std::size_t i) { return decoded_key_.read_key(batch_.get_key(i)); }

  template <class SourceKey, class SourceItem>
  void encode_and_add(const SourceKey& key, const SourceItem& item) {
    append_custom_partition(batch_.bytes, task_, job_, key, item);
    encode_key<KeyOf<Job>, key_form<Job>>(batch_.bytes, key);
    if constexpr (uses_probes) {
      const std::size_t start = batch_.starts[batch_.size];
      const std::string_view bytes(batch_.bytes.data() + start, batch_.bytes.size() - start);
      if (probes_.accepts(bytes.size())) {
        batch_.bytes.truncate(start);
        return add_probe(bytes, item);
      }
    }
    add_pending_item(item);
    if (batch_.size == flush_count || batch_.bytes.size() + pending_bytes_ > max_batch_bytes)
        [[unlikely]]
      flush_batch();
  }

  [[gnu::always_inline]] void add_probe(std::string_view key, const auto& item) {
    if (probes_.add(key, convert_to<Item>(item))) [[unlikely]] {
      resolve_probes();
      if (batch_.size >= flush_count) flush_batch();
    }
  }

  /// Completes the record whose key ends `batch_.bytes`.
  void add_pending_item(const auto& item) {
    const std::size_t i = batch_.size++;
    batch_.starts[i + 1] = static_cast<std::uint32_t>(batch_.bytes.size());
    pending_[i].value = convert_to<Item>(item);
    if constexpr (MayOwnHeap<Item>) {
      const HeapUsage<HeapScan::copy> usage(pending_[i].value);
      item_bytes_[i] = usage.is_partial ? reload_item(pending_[i].value) : usage.bytes;
      pending_bytes_ += item_bytes_[i];
    }
  }

  /// All probes of a key have the same outcome, so its items are folded in the order of `add`.
  [[gnu::noinline]] void resolve_probes() {
    const std::size_t record_count = probes_.size() + batch_.size;
    probes_.resolve(
        [this](const auto& get_key, const Item& item, char* payload) {
          fold_payload(
              payload, item, [&]() -> auto& { return decoded_key_.read_key(get_key()); });
        },
        [this](std::string_view key, const Item& item) {
          batch_.bytes.append(key);
          add_pending_item(item);
        });
    batch_.probe_hit_count += record_count - batch_.size;
    task_.metrics.output_records += record_count - batch_.size;
  }

  void update_probe_slots() {
    if constexpr (uses_probes) probes_.set_slots(table_->get_inline_slots());
  }

  [[gnu::noinline]] void flush_batch() {
    if constexpr (uses_probes) resolve_probes();
    for (std::size_t next = 0; next < batch_.size;)
      next = bypass_count_ > 0 ? bypass_batch(next) : fold_batch(next);
    if constexpr (MayOwnHeap<Item>) {
      for (std::size_t i = 0; i < batch_.size; ++i) {
        if (item_bytes_[i] > max_retained_item_bytes) std::exchange(pending_[i], {});
      }
    }
    task_.metrics.output_records += std::exchange(batch_.size, 0);
    batch_.bytes.clear();
    pending_bytes_ = 0;
    update_probe_slots();
  }

  [[gnu::always_inline]] void fold_payload(char* payload, const Item& item, const auto& get_key) {
    fold_into(*reinterpret_cast<Value*>(payload), item, job_, get_key);
  }

  /// Folds the items from index `first`. Returns the index of the first item that is not folded.
  std::size_t fold_batch(std::size_t /*first*/) requires is_small {
    table_->find_or_insert_batch(batch_);
    for (std::size_t i = 0, size = batch_.size; i < size; ++i) {
      char* const payload = batch_.payloads[i];
      const Item& item = pending_[i].value;
      if (batch_.is_new[i]) {
        ::new (payload) Value(make_accumulator(job_, item));
      } else {
        fold_payload(
            payload, item, [&]() -> auto& { return decode_key(i); });
      }
    }
    if (table_->is_full(0)) drain_table();
    return batch_.size;
  }

  /// Stops early, and drains the table, if the accumulators' heap memory reaches its limit.
  std::size_t fold_batch(std::size_t first) requires(!is_small) {
    table_->find_or_insert_batch(batch_);
    mark_unused_rows(0, first);
    const std::size_t available_bytes = table_->get_available_bytes();
    // The allowance of `max_batch_bytes` ensures progress if the table alone fills the memory.
    heap_.set_limit(available_bytes - std::min(available_bytes, get_vector_bytes()) +
                    max_batch_bytes);
    for (std::size_t i = first, size = batch_.size; i < size; ++i) {
      if (fold_item(i)) [[unlikely]] {
        mark_unused_rows(i + 1, size);
        drain_table();
        return i + 1;
      }
    }
    if (table_->is_full(heap_.get_bytes() + get_vector_bytes())) drain_table();
    return batch_.size;
  }

  /// Returns true if a drain is required.
  bool fold_item(std::size_t i) {
    Item& item = pending_[i].value;
    const std::size_t index = batch_.is_new[i] ? no_index : load<std::size_t>(batch_.payloads[i]);
    if (index == no_index) [[unlikely]] {
      store(batch_.payloads[i], accumulators_.size());
      accumulators_.push_back(make_accumulator(job_, std::move(item)));
      return heap_.add_accumulator(accumulators_.size() - 1, accumulators_.back());
    }
    Value& accumulator = accumulators_[index];
    return heap_.track_fold(index, accumulator, MayOwnHeap<Item> ? item_bytes_[i] : 0, [&] {
      fold_into(
          accumulator, item, job_, [&]() -> auto& { return decode_key(i); });
    });
  }

  /// Initialises the rows that were inserted for the keys in [first, end) of the batch.
  void mark_unused_rows(std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      if (batch_.is_new[i]) store(batch_.payloads[i], no_index);
    }
  }

  /// The peak size of `accumulators_`, which has two buffers while it grows.
  std::size_t get_vector_bytes() const { return 3 * accumulators_.size() * sizeof(Value); }

  void write(Sink& sink, std::string_view key, const Value& accumulator) {
    write_accumulator<Job>(
        accumulator, task_, sink, [&]() -> auto& { return decoded_key_.read_key(key); },
        [&](Buffer& out) { out.append(key); });
  }

  std::size_t bypass_batch(std::size_t first) {
    Sink& sink = task_.get_output();
    for (std::size_t i = first; i < batch_.size; ++i)
      write(sink, batch_.get_key(i), make_accumulator(job_, std::move(pending_[i].value)));
    bypass_count_ -= std::min<std::uint64_t>(bypass_count_, batch_.size - first);
    return batch_.size;
  }

  void drain_table() {
    Sink& sink = task_.get_output();
    bypass_count_ = table_->drain([&](std::string_view key, const char* payload) {
      if constexpr (is_small) {
        write(sink, key, load<Value>(payload));
      } else if (const auto index = load<std::size_t>(payload); index != no_index) {
        write(sink, key, accumulators_[index]);
      }
    });
    accumulators_.clear();
    heap_.clear();
  }

  Job& job_;
  Task& task_;
  std::unique_ptr<CombiningTable> table_;
  KeyDecodeBuffer<Job> decoded_key_;
  Probes probes_;
  KeyBatch batch_;
  std::vector<PendingItem> pending_;
  std::vector<Value> accumulators_;
  std::array<std::size_t, MayOwnHeap<Item> ? max_pending_count : 0> item_bytes_{};
  std::size_t pending_bytes_ = 0;  // The sum of the batch's `item_bytes_`.
  HeapTracker heap_;
  std::uint64_t bypass_count_ = 0;
};

}  // namespace faro::detail
