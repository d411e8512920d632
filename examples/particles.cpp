// The particle code of docs/simulation.md: `mpirun -np 4 particles DIRECTORY [CODEC]`.
#include <faro/session.hpp>

#include <cmath>
#include <iostream>

constexpr std::uint32_t side = 16;  // Cells per axis of the periodic unit cube.
constexpr std::uint64_t particle_count = 10'000;
constexpr int step_count = 3;

struct Particle {
  std::uint64_t id;
  std::array<double, 3> position, velocity;

  void serialize(auto& ar, unsigned /*version*/) {
    ar& faro::field("ParticleIDs", id) & faro::field("Coordinates", position) &
        faro::field("Velocities", velocity);
  }
};

/// Sorts particles along a Morton curve, which gives each rank a compact region.
struct SortAlongCurve {
  using Key = std::uint32_t;
  using Value = Particle;

  static void map(const Particle& particle, auto& out) {
    std::uint32_t code = 0;
    for (int bit = 9; bit >= 0; --bit) {
      for (const double x : particle.position)
        code = code << 1 | (static_cast<std::uint32_t>(x * 1024) >> bit & 1);
    }
    out.write(code, particle);
  }
};

/// Cloud-in-cell assignment: divides each particle's mass among the eight nearest grid points.
struct Deposit {
  using Key = std::uint32_t;  // The row-major index of a cell.
  using Value = double;

  static void map(const Particle& particle, auto& out) {
    for (std::uint32_t corner = 0; corner < 8; ++corner) {
      std::uint32_t cell = 0;
      double mass = 1;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const double x = particle.position[axis] * side;
        const std::uint32_t point = static_cast<std::uint32_t>(x) + (corner >> axis & 1);
        cell = cell * side + point % side;
        mass *= 1 - std::abs(x - point);
      }
      out.write(cell, mass);
    }
  }
  static void combine(double& total, double mass) { total += mass; }
};

/// Writes each rank's particles in their present order.
struct Snapshot {
  static constexpr bool map_only = true;
  static constexpr std::string_view output_group = "PartType1";
  using Key = faro::NullWritable;
  using Value = Particle;

  static void map(const Particle& particle, auto& out) { out.write(faro::null, particle); }
};

std::vector<Particle> make_particles(int rank, int rank_count) {
  std::vector<Particle> particles;
  for (auto id = static_cast<std::uint64_t>(rank); id < particle_count;
       id += static_cast<std::uint64_t>(rank_count)) {
    const auto get_fraction = [&](std::uint64_t factor) {
      return static_cast<double>(id * factor % 65536) / 65536;
    };
    particles.push_back({id,
                         {get_fraction(53687), get_fraction(43977), get_fraction(36025)},
                         {get_fraction(1), get_fraction(2), get_fraction(3)}});
  }
  return particles;
}

void move_particles(std::vector<Particle>& particles) {
  for (Particle& particle : particles) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      particle.position[axis] = std::fmod(particle.position[axis] + particle.velocity[axis], 1.0);
  }
}

void simulate(const std::string& directory, const std::string& compression) {
  faro::Session session(MPI_COMM_WORLD, {.memory = 256 << 20});
  std::vector<Particle> particles = make_particles(session.get_rank(), session.get_rank_count());

  for (int step = 0; step < step_count; ++step) {
    move_particles(particles);

    const auto sorted = session.run(SortAlongCurve{}, faro::LocalRange{particles});
    particles.clear();
    sorted.for_each_local([&](auto, const Particle& particle) { particles.push_back(particle); });

    const auto cells = session.run(Deposit{}, faro::LocalRange{particles});

    const faro::Destination destination{directory + "/step-" + std::to_string(step),
                                        faro::Format::hdf5, compression};
    session.drive(destination, [&](faro::Flow& flow) {
      flow.write(Snapshot{}, faro::LocalRange{particles});
      flow.write(faro::Grid<double>{"density", {side, side, side}}, cells);
      flow.set_attribute("Header", "Step", step);
    });
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int status = 0;
  try {
    simulate(argc > 1 ? argv[1] : "steps", argc > 2 ? argv[2] : "");
  } catch (const faro::Error& error) {
    std::cerr << error.what() << '\n';
    status = 1;
  }
  MPI_Finalize();
  return status;
}
