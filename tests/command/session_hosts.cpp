// Host programs whose behaviour depends on the lifetime of MPI, for test_simulation.py.
#include <faro/session.hpp>

#include <cstdio>

namespace {

struct SortJob {};

struct ExitingJob {
  static void map(int rank, auto& /*out*/) {
    if (rank == 1) std::exit(3);
  }
};

int run_command(const char* output_directory) {
  const char* const arguments[] = {"host", "in", "-o", output_directory, "--quiet"};
  return faro::run<SortJob>(5, arguments);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scenario = argc > 1 ? argv[1] : "";
  if (scenario == "run-twice") return run_command("first") + run_command("second");
  if (scenario == "exit-in-mapper") {
    faro::Session session;
    session.run(ExitingJob{}, faro::LocalRange{std::array{session.get_rank()}});
    return 0;
  }

  MPI_Init(&argc, &argv);
  faro::Session session(MPI_COMM_WORLD);
  const auto lines = session.run(SortJob{}, faro::Files{{"in"}});
  if (scenario == "write-cell-twice") {
    struct CellsJob {
      using Key = int;
      using Value = int;
    };
    const faro::Grid<int> grid{"grid", {8}};
    for (const int cell : {0, session.get_rank()}) {
      const auto cells = session.run(CellsJob{}, faro::LocalRange{std::array{std::pair(cell, 1)}});
      try {
        session.write({"out"}, grid, cells);
      } catch (const faro::Error& error) {
        std::puts(error.what());
      }
    }
  }
  MPI_Finalize();
  return scenario == "run-after-finalize" ? run_command("out") : 0;
}
