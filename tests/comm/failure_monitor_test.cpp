#include "comm/failure_monitor.hpp"

#include "support/catch.hpp"

TEST_CASE("a cancellation is not queued behind progress messages", "[ranks]") {
  using namespace std::chrono_literals;
  int rank = 0;
  int rank_count = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  faro::FailureMonitor monitor(MPI_COMM_WORLD, 1, rank, rank_count);
  for (int poll_count = 0; poll_count < 4 && rank > 0; ++poll_count) {
    std::this_thread::sleep_for(260ms);
    monitor.poll();
  }
  if (rank == rank_count - 1) monitor.broadcast_cancellation("failure");
  // Open MPI preserves message order between two ranks, so the cancellation arrives before this.
  MPI_Sendrecv_replace(nullptr, 0, MPI_BYTE, rank == rank_count - 1 ? 0 : MPI_PROC_NULL, 2,
                       rank == 0 ? rank_count - 1 : MPI_PROC_NULL, 2, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  if (rank == 0) {
    while (!monitor.poll()) {
    }
    CHECK(monitor.get_cancellation_reason() == "failure");
  }
  monitor.close();
}
