#include "storage/slot_pool.hpp"

#include <sys/mman.h>

#include "support/catch.hpp"
#include "support/random.hpp"

namespace {

constexpr std::size_t max_slot_size = (256 << 10) - faro::detail::padding;

bool is_resident(const faro::SlotPool::Slot& slot) {
  unsigned char state = 0;
  REQUIRE(mincore(slot.bytes, 1, &state) == 0);
  return (state & 1) != 0;
}

}  // namespace

TEST_CASE("slots keep their contents while others are freed, released and reallocated") {
  std::size_t memory = 512 << 20;
  faro::SlotPool pool(max_slot_size, memory);
  Random random(1);
  std::vector<std::pair<faro::SlotPool::Slot, char>> live_slots;
  for (int iteration = 0; iteration < 3; ++iteration) {
    for (std::size_t i = 0; live_slots.size() < 300; ++i) {
      const auto fill_byte = static_cast<char>(1 + random.next_below(100));
      live_slots.emplace_back(pool.store_bytes(std::string(max_slot_size, fill_byte), i % 16),
                              fill_byte);
    }
    for (; live_slots.size() > 10; live_slots.pop_back()) {
      std::swap(live_slots[random.next_below(live_slots.size())], live_slots.back());
      const auto& [slot, fill_byte] = live_slots.back();
      REQUIRE((slot.bytes[0] == fill_byte && slot.bytes[max_slot_size - 1] == fill_byte));
      pool.release_slot(slot);
    }
  }
  CHECK((512 << 20) - memory <= 96 << 20);
}

TEST_CASE("most freed slots are returned to the kernel") {
  std::size_t memory = 512 << 20;
  faro::SlotPool pool(max_slot_size, memory);
  std::vector<faro::SlotPool::Slot> slots(400);
  for (auto& slot : slots) slot = pool.store_bytes("bytes", 0);
  CHECK(std::count_if(slots.begin(), slots.end(), is_resident) == 400);
  for (const auto& slot : slots) pool.release_slot(slot);
  CHECK(std::count_if(slots.begin(), slots.end(), is_resident) < 200);
}
