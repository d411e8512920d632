#pragma once

#include <faro/split.hpp>

#include <map>

namespace faro {

enum class Schedule {
  stealing,  ///< Idle ranks take map tasks from busy ones.
  fixed,     ///< Each rank runs the map tasks that the plan assigns to it.
};

/// The settings of a Session, which must be equal on all its ranks. An empty value selects the
/// default of the corresponding command-line option.
struct Config {
  std::optional<std::size_t> memory{};  ///< The budget per rank, in bytes.
  std::string scratch_directory{};      ///< For data that exceeds the budget.
  std::optional<int> reducers{};        ///< The number of partitions.
  InputOptions input{};
  std::optional<std::uint64_t> split_size{};
  Schedule schedule = Schedule::stealing;
  std::optional<std::size_t> block_size{};            ///< As --round-size.
  std::map<std::string, std::string> mpi_io_hints{};  ///< For formats that write with MPI-IO.
  /// Called on rank 0 with each message that a command would print to standard error.
  std::function<void(const std::string& message)> log{};
  /// Called often during a call. If it returns a reason on any rank, the call throws on all.
  std::function<std::optional<std::string>()> get_stop_reason{};
};

}  // namespace faro
