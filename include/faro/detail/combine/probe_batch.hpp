#pragma once

#include <faro/detail/combine/combining_table.hpp>

#include <span>

namespace faro::detail {

/// Short keys, each with its item and its home slot in a CombiningTable. Most keys are in their
/// home slots, and so are folded without being encoded and without a call to the compiled table.
/// A key that is not must go through a KeyBatch.
///
/// `FixedSize` is the size of every key, or 0.
template <std::size_t FixedSize, class Item, std::size_t PayloadSize>
class ProbeBatch {
 public:
  static constexpr std::size_t capacity = 256;
  using Key = InlineKey<CombiningTable::get_inline_word_count(FixedSize)>;

  ProbeBatch() = default;
  ProbeBatch(const ProbeBatch&) = delete;

  std::size_t size() const { return static_cast<std::size_t>(end_ - probes_.data()); }

  /// To be called, with an empty batch, whenever the table may have changed.
  void set_slots(const InlineSlots& slots) {
    slots_ = slots;
    size_limit_ = slots.count == 0 ? 0 : Key::capacity + std::size_t{FixedSize != 0};
  }
  bool accepts(std::size_t key_size) const { return key_size < size_limit_; }

  /// `Key::capacity` bytes must be loadable from `bytes.data()`. Returns whether the batch is full.
  bool add(std::string_view bytes, const Item& item) {
    const Key key = FixedSize == 0 ? Key::load_with_size(bytes.data(), bytes.size())
                                   : Key::load_bytes(bytes.data(), FixedSize);
    char* const slot = slots_.get_home(key, slot_size);
    prefetch_slot(slot, slot_size);
    Probe& probe = *end_++;
    probe.key = key;
    probe.slot = slot;
    probe.item = item;
    return &probe == &probes_.back();
  }

  /// Empties the batch. Calls `on_hit(get_key, item, payload)` or `on_miss(key, item)` for each
  /// key.
  [[gnu::always_inline]] void resolve(auto on_hit, auto on_miss) {
    const std::span probes(probes_.data(), std::exchange(end_, probes_.data()));
    for (const Probe& probe : probes) {
      const auto get_key = [&] { return Key::get_bytes(&probe.key, FixedSize); };
      if (probe.key.is_at(probe.slot) && (FixedSize == 0 || !probe.key.is_zero())) [[likely]] {
        on_hit(get_key, probe.item, probe.slot + Key::capacity);
      } else {
        prefetch_to_l2(probe.slot + 3 * slot_size - 1);
        on_miss(get_key(), probe.item);
      }
    }
  }

 private:
  static constexpr std::size_t slot_size = Key::capacity + align_to_word(PayloadSize);

  struct Probe {
    Key key;
    char* slot;
    Item item;
  };

  InlineSlots slots_;
  std::size_t size_limit_ = 0;
  std::array<Probe, capacity> probes_;
  Probe* end_ = probes_.data();
};

}  // namespace faro::detail
