#pragma once

#include "comm/mailbox.hpp"
#include "comm/message_batcher.hpp"
#include "comm/topology.hpp"

namespace faro {

/// Has the interface of Mailbox, but sends messages in batches along the routes of a Topology. A
/// pair of ranks has one route, so its messages arrive in order.
///
/// Each kind of hop has its own mailbox. A rank accepts a batch only while the following hop has
/// capacity, which bounds its memory. The last hop always accepts, so there is no deadlock.
class TwoLevelRouter {
 public:
  /// Uses three tags from `first_tag`, and about as much memory as a Mailbox with `window_bytes`.
  TwoLevelRouter(MPI_Comm communicator, int first_tag, std::size_t window_bytes,
                 const Topology& topology, int rank);

  /// The limit for each hop's send queue, its receive queue and its incomplete batches.
  static std::size_t get_hop_window_bytes(std::size_t window_bytes) { return window_bytes / 4; }

  bool has_capacity() const;
  void send(int destination, std::string_view header, std::string_view body);
  /// The `source` that `receive` gets is the rank of the last hop.
  bool poll(const Mailbox::Receive& receive);
  bool close();

 private:
  struct Link {
    Link(MPI_Comm communicator, int tag, std::size_t window_bytes);
    Link(const Link&) = delete;

    Mailbox mailbox;
    MessageBatcher batcher;
  };

  const Topology& topology_;
  int rank_;
  std::deque<Link> links_;        // By HopKind.
  std::size_t first_open_index_;  // The links before it are closed or unused.
};

}  // namespace faro
