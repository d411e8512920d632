#include "engine/shared_keys.hpp"

namespace faro {
namespace {

/// Precedes the entries in a message.
struct SharedBlockHeader {
  std::int64_t partition;
  std::uint64_t segment_id;
  std::uint64_t sequence_number;

  // NOLINTNEXTLINE(modernize-use-nullptr): a false alarm for a defaulted comparison.
  auto operator<=>(const SharedBlockHeader&) const = default;
};

/// Calls `visit` with the entries of `key` in each block of a sorted run that has some.
void visit_key_entries(const Run& run, std::string_view key, Buffer& read_buffer, auto visit) {
  auto block = std::partition_point(run.begin(), run.end(), [&](const auto& candidate) {
    return Entry::parse_at(candidate->read(read_buffer).data()).key() < key;
  });
  if (block != run.begin()) --block;
  for (; block != run.end(); ++block) {
    const std::string_view entries = (*block)->read(read_buffer);
    const char* const block_end = entries.data() + entries.size();
    const char* first = entries.data();
    while (first != block_end && Entry::parse_at(first).key() < key)
      first = Entry::parse_at(first).end();
    const char* last = first;
    while (last != block_end && Entry::parse_at(last).key() == key)
      last = Entry::parse_at(last).end();
    if (last != first) visit(std::string_view(first, last));
    if (last != block_end) return;
  }
}

}  // namespace

std::map<int, std::string> find_shared_keys(const detail::Stage& stage,
                                            Partitioning& partitioning) {
  std::map<int, std::string> shared_keys;
  int partition = 0;
  for (Splitter& splitter : partitioning.splitters) {
    ++partition;
    if (std::optional<std::string> key = stage.get_shared_key(splitter.key)) {
      shared_keys[partition] = std::move(*key);
    } else {
      splitter.segment = splitter.weight = 0;
    }
  }
  return shared_keys;
}

std::map<int, Blocks> copy_shared_records(Communicator& communicator, BlockStore& store,
                                          const std::vector<Segment>& segments,
                                          const Partitioning& partitioning,
                                          const std::map<int, std::string>& shared_keys) {
  Buffer read_buffer;
  const auto send_segment = [&](const Segment& segment, int partition, const std::string& key,
                                const Communicator::Send& send) {
    SharedBlockHeader header{partition, segment.id, 0};
    for (const Run& run : segment.runs) {
      visit_key_entries(run, key, read_buffer, [&](std::string_view entries) {
        ++header.sequence_number;
        send(partitioning.get_owner(partition, communicator.size()),
             {reinterpret_cast<const char*>(&header), sizeof header}, entries);
      });
    }
  };
  std::map<SharedBlockHeader, Blocks> received;
  communicator.all_to_all(
      8 * store.get_block_size(),
      [&](const Communicator::Send& send) {
        for (const auto& [partition, key] : shared_keys) {
          for (const Segment& segment : segments) send_segment(segment, partition, key, send);
          communicator.poll();
        }
      },
      [&](std::string_view message) {
        store.append(received[load<SharedBlockHeader>(message.data())],
                     message.substr(sizeof(SharedBlockHeader)));
      });
  std::map<int, Blocks> records;
  for (const auto& [header, blocks] : received) {
    Blocks& partition_blocks = records[static_cast<int>(header.partition)];
    partition_blocks.insert(partition_blocks.end(), blocks.begin(), blocks.end());
  }
  return records;
}

}  // namespace faro
