#include "comm/two_level_router.hpp"

#include <algorithm>

namespace faro {

TwoLevelRouter::Link::Link(MPI_Comm communicator, int tag, std::size_t window_bytes)
    : mailbox(communicator, tag, window_bytes),
      batcher(window_bytes, [this](int peer, std::string_view prefix, std::string_view suffix) {
        mailbox.send(peer, prefix, suffix);
      }) {}

TwoLevelRouter::TwoLevelRouter(MPI_Comm communicator, int first_tag, std::size_t window_bytes,
                               const Topology& topology, int rank)
    : topology_(topology),
      rank_(rank),
      first_open_index_(static_cast<std::size_t>(
          topology.has_equal_node_sizes() ? HopKind::between_nodes : HopKind::to_gateway)) {
  for (int kind = 0; kind <= static_cast<int>(HopKind::to_destination); ++kind)
    links_.emplace_back(communicator, first_tag + kind, get_hop_window_bytes(window_bytes));
}

bool TwoLevelRouter::has_capacity() const {
  return std::all_of(links_.begin(), links_.end(),
                     [](const Link& link) { return link.mailbox.has_capacity(); });
}

void TwoLevelRouter::send(int destination, std::string_view header, std::string_view body) {
  const Hop hop = topology_.get_next_hop(rank_, destination);
  links_[static_cast<std::size_t>(hop.kind)].batcher.add(hop.rank, destination, header, body);
}

bool TwoLevelRouter::poll(const Mailbox::Receive& receive) {
  const Mailbox::Receive receive_batch = [&](int source, std::string_view batch) {
    MessageBatcher::for_each_frame(batch, [&](int destination, std::string_view message) {
      if (destination == rank_) return receive(source, message);
      send(destination, {}, message);
    });
  };
  bool made_progress = false;
  for (std::size_t index = first_open_index_; index < links_.size(); ++index) {
    Mailbox& mailbox = links_[index].mailbox;
    const bool can_forward = index + 1 == links_.size() || links_[index + 1].mailbox.has_capacity();
    if (can_forward ? mailbox.poll(receive_batch) : mailbox.poll_sends()) made_progress = true;
  }
  return made_progress;
}

bool TwoLevelRouter::close() {
  // A link gets no more messages once the one before it is closed.
  for (; first_open_index_ < links_.size(); ++first_open_index_) {
    Link& link = links_[first_open_index_];
    link.batcher.flush();
    if (!link.mailbox.close()) return false;
  }
  return true;
}

}  // namespace faro
