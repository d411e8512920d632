// The C++ side of simulation.py: `simulation WORKLOAD COUNT` generates COUNT particles over all
// ranks, and prints the seconds from vector to vector and a checksum of the result.
#include <faro/session.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace {

using Position = std::array<float, 3>;
using Record = std::pair<std::uint64_t, std::uint64_t>;
using Snapshot = std::vector<std::pair<std::uint64_t, Position>>;

/// SplitMix64's finalizer, which is a bijection.
std::uint64_t mix_bits(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

Position make_position(std::uint64_t seed) {
  const std::uint64_t bits = mix_bits(seed + 1);
  const auto get_axis = [&](int shift) {
    return static_cast<float>(bits >> shift & 0xFFFFF) / 0x1p20F;
  };
  return {get_axis(0), get_axis(20), get_axis(40)};
}

struct SortJob {
  using Key = std::uint64_t;
  using Value = std::uint64_t;
};

/// Computes each particle's displacement between two snapshots.
struct JoinJob {
  using Key = std::uint64_t;
  using Value = Position;

  static void reduce(std::uint64_t id, auto positions, auto& out) {
    Position displacement{};
    for (const Position& position : positions) {
      for (std::size_t i = 0; i < 3; ++i) displacement[i] = position[i] - displacement[i];
    }
    out.write(id, displacement);
  }
};

/// Cloud-in-cell assignment to a periodic grid.
struct DepositJob {
  static constexpr std::uint32_t side = 256;
  using Key = std::uint32_t;
  using Value = float;

  /// Calls `add(cell, mass)` for each of the eight nearest cells.
  static void for_each_corner(const Position& position, auto add) {
    std::uint32_t cells[3][2];
    float weights[3][2];
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const float scaled = position[axis] * side;
      cells[axis][0] = static_cast<std::uint32_t>(scaled);
      cells[axis][1] = (cells[axis][0] + 1) % side;
      weights[axis][1] = scaled - static_cast<float>(cells[axis][0]);
      weights[axis][0] = 1 - weights[axis][1];
    }
#pragma GCC unroll 8
    for (int corner = 0; corner < 8; ++corner) {
      const int i = corner >> 2, j = corner >> 1 & 1, k = corner & 1;
      add((cells[0][i] * side + cells[1][j]) * side + cells[2][k],
          weights[0][i] * weights[1][j] * weights[2][k]);
    }
  }

  static void map(const Position& position, auto& out) {
    for_each_corner(position, [&](Key cell, float mass) { out.write(cell, mass); });
  }
  static void combine(float& mass, float addend) { mass += addend; }
};

/// The same deposit, with slabs of the grid as keys. A particle between two slabs goes to both, and
/// a reducer adds up one slab, in cache.
struct SlabDepositJob {
  static constexpr std::uint32_t slab_planes = 4;
  static constexpr std::uint32_t slab_cells = slab_planes * DepositJob::side * DepositJob::side;
  using Key = std::uint32_t;
  using Value = Position;
  using OutputValue = std::vector<float>;

  static void map(const Position& position, auto& out) {
    const auto plane = static_cast<Key>(position[0] * DepositJob::side);
    out.write(plane / slab_planes, position);
    if ((plane + 1) % slab_planes == 0)
      out.write((plane + 1) % DepositJob::side / slab_planes, position);
  }
  void reduce(Key slab_index, auto positions, auto& out) {
    slab.assign(slab_cells + 1, 0);  // The last element receives the cells of other slabs.
    for (const Position& position : positions) {
      DepositJob::for_each_corner(position, [&](std::uint32_t cell, float mass) {
        slab[std::min(cell - slab_index * slab_cells, slab_cells)] += mass;
      });
    }
    slab.pop_back();
    out.write(slab_index, slab);
  }

  OutputValue slab{};
};

struct KMeansJob {
  static constexpr std::size_t cluster_count = 16;
  using Key = std::uint32_t;
  using Value = std::array<double, 4>;  // The sums of the coordinates, and the count.
  float centers[3][cluster_count];

  void map(const Position& position, auto& out) const {
    // A non-negative float orders as its bits do, so one vectorizable minimum finds the index.
    std::int32_t nearest = std::numeric_limits<std::int32_t>::max();
    for (std::int32_t i = 0; i < std::int32_t{cluster_count}; ++i) {
      const float x = position[0] - centers[0][i], y = position[1] - centers[1][i],
                  z = position[2] - centers[2][i];
      nearest = std::min(nearest, (std::bit_cast<std::int32_t>(x * x + y * y + z * z) & ~15) | i);
    }
    out.write(static_cast<Key>(nearest & 15), Value{position[0], position[1], position[2], 1});
  }
  static void combine(Value& sums, const Value& addend) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += addend[i];
  }
};

class Benchmark {
 public:
  explicit Benchmark(std::uint64_t count) : count_(count) {}

  void run_sort(bool uses_faro) {
    const auto input = generate([](std::uint64_t i) { return Record{mix_bits(i), i}; });
    std::vector<Record> sorted;
    measure([&] {
      sorted = uses_faro ? copy_local_records(session_.run(SortJob{}, faro::LocalRange{input}))
                         : sort_by_hand(input);
    });
    if (!std::is_sorted(sorted.begin(), sorted.end())) throw std::runtime_error("not sorted");
    for (const auto& [key, value] : sorted) checksum_ += static_cast<double>((key ^ value) & 255);
  }

  /// The time of one call, as the mean of 1,000.
  void run_small_calls() {
    constexpr int call_count = 1000;
    const auto input = generate([](std::uint64_t i) { return Record{mix_bits(i), i}; });
    measure([&] {
      for (int call = 0; call < call_count; ++call)
        copy_local_records(session_.run(SortJob{}, faro::LocalRange{input}));
    });
    seconds_ /= call_count;
  }

  void run_join() {
    const Snapshot before =
        generate([](std::uint64_t i) { return std::pair(mix_bits(i), make_position(i)); });
    const Snapshot after = generate([&](std::uint64_t i) {
      return std::pair(mix_bits(i * 1'000'003 % count_), make_position(count_ + i));
    });
    Snapshot displacements;
    measure([&] {
      displacements = copy_local_records(
          session_.run(JoinJob{}, faro::LocalRange{before}, faro::LocalRange{after}));
    });
    for (const auto& [id, displacement] : displacements) checksum_ += std::abs(displacement[0]);
  }

  void run_deposit() {
    const std::vector<Position> positions = generate(make_position);
    std::vector<std::pair<std::uint32_t, float>> cells;
    measure([&] {
      cells = copy_local_records(session_.run(DepositJob{}, faro::LocalRange{positions}));
    });
    for (const auto& [cell, mass] : cells) checksum_ += double{mass} * mass;
  }

  void run_slab_deposit() {
    const std::vector<Position> positions = generate(make_position);
    std::vector<std::pair<std::uint32_t, std::vector<float>>> slabs;
    measure([&] {
      slabs = copy_local_records(session_.run(SlabDepositJob{}, faro::LocalRange{positions}));
    });
    for (const auto& [index, slab] : slabs) {
      for (const float mass : slab) checksum_ += double{mass} * mass;
    }
  }

  void run_k_means() {
    const std::vector<Position> positions = generate(make_position);
    KMeansJob job{};
    measure([&] {
      for (std::size_t i = 0; i < KMeansJob::cluster_count; ++i) {
        for (std::size_t axis = 0; axis < 3; ++axis) job.centers[axis][i] = make_position(i)[axis];
      }
      for (int round = 0; round < 10; ++round) {
        for (const auto& [i, sums] :
             session_.gather(session_.run(job, faro::LocalRange{positions}))) {
          for (std::size_t axis = 0; axis < 3; ++axis)
            job.centers[axis][i] = static_cast<float>(sums[axis] / sums[3]);
        }
      }
    });
    for (const float x : job.centers[0]) checksum_ += session_.get_rank() == 0 ? x * x : 0;
  }

  void print_result() {
    MPI_Allreduce(MPI_IN_PLACE, &checksum_, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (session_.get_rank() == 0) std::printf("%.6f %.17g\n", seconds_, checksum_);
  }

 private:
  template <class Make>
  std::vector<std::invoke_result_t<Make, std::uint64_t>> generate(Make make_element) const {
    const auto rank = static_cast<std::uint64_t>(session_.get_rank());
    std::vector<std::invoke_result_t<Make, std::uint64_t>> elements;
    for (auto i = count_ * rank / rank_count_; i < count_ * (rank + 1) / rank_count_; ++i)
      elements.push_back(make_element(i));
    return elements;
  }

  template <class Key, class Value>
  static std::vector<std::pair<Key, Value>> copy_local_records(
      const faro::Result<Key, Value>& result) {
    std::vector<std::pair<Key, Value>> records;
    records.reserve(result.get_local_count());
    result.for_each_local(
        [&](const Key& key, const Value& value) { records.emplace_back(key, value); });
    return records;
  }

  /// The keys are uniform, so this needs no sample to choose its splitters.
  std::vector<Record> sort_by_hand(const std::vector<Record>& input) const {
    const auto get_owner = [&](const Record& record) {
      return (record.first >> 32) * rank_count_ >> 32;
    };
    std::vector<int> send_counts(rank_count_), receive_counts(rank_count_);
    for (const Record& record : input) ++send_counts[get_owner(record)];
    MPI_Alltoall(send_counts.data(), 1, MPI_INT, receive_counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<int> send_offsets{0}, receive_offsets{0};
    for (std::size_t rank = 0; rank < rank_count_; ++rank) {
      send_offsets.push_back(send_offsets.back() + send_counts[rank]);
      receive_offsets.push_back(receive_offsets.back() + receive_counts[rank]);
    }
    std::vector<Record> outgoing(input.size());
    std::vector<int> cursors = send_offsets;
    for (const Record& record : input)
      outgoing[static_cast<std::size_t>(cursors[get_owner(record)]++)] = record;
    std::vector<Record> records(static_cast<std::size_t>(receive_offsets.back()));
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(sizeof(Record), MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Alltoallv(outgoing.data(), send_counts.data(), send_offsets.data(), type, records.data(),
                  receive_counts.data(), receive_offsets.data(), type, MPI_COMM_WORLD);
    MPI_Type_free(&type);
    std::sort(records.begin(), records.end(),
              [](const Record& a, const Record& b) { return a.first < b.first; });
    return records;
  }

  void measure(const auto& work) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    work();
    MPI_Barrier(MPI_COMM_WORLD);
    seconds_ = MPI_Wtime() - start;
  }

  faro::Session session_;
  std::uint64_t rank_count_ = static_cast<std::uint64_t>(session_.get_rank_count());
  std::uint64_t count_;
  double seconds_ = 0;
  double checksum_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string_view workload = argv[1];
  Benchmark benchmark(std::stoull(argv[2]));
  if (workload == "sort" || workload == "sort-by-hand") {
    benchmark.run_sort(workload == "sort");
  } else if (workload == "small-calls") {
    benchmark.run_small_calls();
  } else if (workload == "join") {
    benchmark.run_join();
  } else if (workload == "deposit") {
    benchmark.run_deposit();
  } else if (workload == "deposit-by-slab") {
    benchmark.run_slab_deposit();
  } else if (workload == "k-means") {
    benchmark.run_k_means();
  } else {
    return 2;
  }
  benchmark.print_result();
}
