#include <unistd.h>

#include <filesystem>

#include "storage/block_store.hpp"
#include "support/catch.hpp"
#include "support/workspace.hpp"

using namespace faro;

TEST_CASE("the default budget follows the smallest limit of any ancestor cgroup") {
  const Workspace workspace;
  workspace.write("v2/proc/self/cgroup", "0::/slurm/job/task\n");
  workspace.write("v2/sys/fs/cgroup/slurm/job/task/memory.max", "max\n");
  workspace.write("v2/sys/fs/cgroup/slurm/job/memory.max", "800000000\n");
  workspace.write("v2/sys/fs/cgroup/slurm/memory.max", "900000000\n");
  CHECK(get_default_budget(2, "v2").total == 300'000'000);
  CHECK_CONTAINS(get_default_budget(2, "v2").origin, "cgroup");

  workspace.write("v1/proc/self/cgroup", "5:cpu:/\n4:memory:/a/b\n");
  workspace.write("v1/sys/fs/cgroup/memory/a/b/memory.limit_in_bytes", "9223372036854771712\n");
  workspace.write("v1/sys/fs/cgroup/memory/memory.limit_in_bytes", "400000000\n");
  CHECK(get_default_budget(1, "v1").total == 300'000'000);

  setenv("SLURM_MEM_PER_CPU", "16", 1);
  setenv("SLURM_CPUS_ON_NODE", "4", 1);
  CHECK(get_default_budget(4, "v1").total == 12 << 20);
  unsetenv("SLURM_MEM_PER_CPU");
  unsetenv("SLURM_CPUS_ON_NODE");
}

TEST_CASE("a store spills past its budget, reuses space, and detects corruption") {
  const MemoryBudget budget;
  int spill_descriptor = -1;
  BlockStore store(budget, [&] {
    File file = File::create_unnamed(std::filesystem::temp_directory_path());
    spill_descriptor = file.get_descriptor();
    return file;
  });
  const auto make_contents = [&](std::size_t i) {
    return std::string(budget.block_size - i % 100, static_cast<char>(i));
  };
  Blocks blocks;
  for (std::size_t i = 0; i < 300; ++i) store.append(blocks, make_contents(i));
  Buffer read_buffer;
  for (std::size_t i = 0; i < 300; ++i) REQUIRE(blocks[i]->read(read_buffer) == make_contents(i));
  CHECK(get_total_size(blocks) - store.get_spilled_bytes() <= budget.get_block_store_bytes());

  const off_t spill_file_size = lseek(spill_descriptor, 0, SEEK_END);
  blocks.clear();
  for (std::size_t i = 0; i < 300; ++i) store.append(blocks, make_contents(i));
  CHECK(lseek(spill_descriptor, 0, SEEK_END) <= spill_file_size + 100);

  REQUIRE(pwrite(spill_descriptor, "xxxxxx", 6, 10) == 6);
  CHECK_CONTAINS(get_error_message([&] {
                   for (const auto& block : blocks) block->read(read_buffer);
                 }),
                 "is corrupt");
}
