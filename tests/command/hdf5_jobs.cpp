// The jobs of test_hdf5_shapes.py. The first argument selects one.
#include <faro/faro.hpp>
#include <faro/hdf5_cells.hpp>

namespace {

using Cell = std::array<int, 3>;

struct Particle {
  std::array<double, 3> position{};
  std::array<std::array<std::int16_t, 2>, 3> matrix{};
  std::optional<float> mass;
  std::optional<int> never_null;
  std::optional<faro::Text> label;
  std::optional<std::array<std::optional<float>, 2>> spin;
  std::vector<std::array<float, 2>> track;

  void serialize(auto& ar, unsigned /*version*/) {
    ar& faro::field("position", position) & faro::field("matrix", matrix) &
        faro::field("mass", mass) & faro::field("never_null", never_null) &
        faro::field("label", label) & faro::field("spin", spin) & faro::field("track", track);
  }
};

struct GenerateParticles {
  static constexpr auto output_group = "PartType1";
  using Key = int;
  using Value = Particle;

  static void map(std::uint64_t first, std::uint64_t end, auto& out) {
    for (auto id = static_cast<int>(first); std::cmp_less(id, end); ++id) {
      const auto real = static_cast<float>(id);
      const auto digit = static_cast<std::int16_t>(id % 10);
      Particle particle;
      particle.position = {id * 0.5, id + 0.25, -1.0 * id};
      particle.matrix = {{{digit, 1}, {2, 3}, {4, digit}}};
      particle.never_null = id;
      if (id % 3 != 0) particle.mass = real;
      if (id % 4 != 0) particle.label = std::to_string(id);
      if (id % 5 != 0) particle.spin = {real, id % 2 == 0 ? std::optional(1.0F) : std::nullopt};
      particle.track.assign(static_cast<std::size_t>(id % 3), {real, 2});
      out.write(id, particle);
      out.set_attribute("PartType1/position", "units", "kpc");
    }
  }
};

/// Writes each cell's row-major index modulo 1009, from the mappers.
struct WriteDenseGrid {
  static constexpr bool map_only = true;
  using Key = faro::NullWritable;
  using Value = faro::NullWritable;
  faro::Grid<float> grid;

  void map(std::uint64_t first, std::uint64_t end, auto& out) const {
    auto cells = out.to(grid);
    for (std::uint64_t index = first; index < end; ++index)
      cells.write(index, static_cast<float>(index % 1009));
  }
};

/// Counts the points in each cell, whose indices are quadratic in a point's number.
struct Deposit {
  using Key = Cell;
  using Value = int;
  Cell shape;

  void map(std::uint64_t first, std::uint64_t end, auto& out) const {
    for (auto i = static_cast<int>(first); std::cmp_less(i, end); ++i)
      out.write(Cell{i * i % shape[0], i * 7 % shape[1], i * (i / 3) % shape[2]}, 1);
  }
  static void combine(int& count, int increment) { count += increment; }
};

struct MisuseOutputs {
  static constexpr bool map_only = true;
  using Key = int;
  using Value = int;
  std::string mistake;

  void map(std::uint64_t first, std::uint64_t end, auto& out) const {
    const faro::Grid<float> grid{"density", {4, 5}};
    for (auto i = static_cast<int>(first); std::cmp_less(i, end); ++i) {
      out.to(grid).write({i, 0}, 1);
      if (mistake == "duplicate-cell") out.to(grid).write({2, 3}, 1);
      if (mistake == "negative-index") out.to(grid).write({1, -1}, 1);
      if (mistake == "large-index") out.to(grid).write(20, 1);
      if (mistake == "index-count") out.to(grid).write({1, 1, 1}, 1);
      if (mistake == "empty-shape") out.to(faro::Grid<float>{"empty", {4, 0}});
      if (mistake == "other-shape") out.to(faro::Grid<float>{"density", {5, 4}});
      if (mistake == "table-and-grid") out.to("density");
      if (mistake == "attribute-values") out.set_attribute("Header", "step", i);
      if (mistake == "reserved-attribute") out.set_attribute("density", "rows", 1);
      if (mistake == "attribute-in-dataset") out.set_attribute("density/x", "step", 1);
    }
  }
};

/// Copies a dataset to a grid whose fill value is -1.
template <class T>
struct CopyCells {
  static constexpr bool map_only = true;
  using Key = faro::NullWritable;
  using Value = faro::NullWritable;
  faro::Hdf5Cells<T, 3> input;
  faro::Grid<T> grid;

  void map(const std::array<std::uint64_t, 3>& cell, T value, auto& out) const {
    if (value == 666) throw faro::BadRecord("rejected");
    out.to(grid).write(cell, value);
  }
};

template <class T>
void copy_cells(faro::Flow& flow, const faro::Files& files, const std::string& path,
                const std::string& mode_name) {
  using Values = faro::Hdf5Values;
  const std::map<std::string, Values> modes{{"unspecified", Values::unspecified},
                                            {"raw", Values::raw},
                                            {"decoded", Values::decoded},
                                            {"skip", Values::decoded_skip_missing}};
  flow.run(
      CopyCells<T>{{path, modes.at(mode_name)}, {"copy", {faro::read_hdf5_shape(files, path)}, -1}},
      files);
}

/// Reads what GenerateParticles writes.
struct ReadParticles {
  static constexpr bool map_only = true;
  using Key = faro::Text;
  using Value = std::tuple<std::vector<int>, float, std::vector<float>, float>;
  faro::Hdf5Rows<faro::Text, std::span<const int>, float, std::span<const float>, float> input{
      {"PartType1/label", "PartType1/matrix", "PartType1/mass", "PartType1/track",
       "Header@MassTable/1"},
      faro::Hdf5Values::decoded_skip_missing};

  static void map(std::string_view label, auto matrix, float mass, auto track, float unit_mass,
                  auto& out) {
    out.write(label, std::tuple(matrix, mass, track, unit_mass));
  }
};

void print_attributes(faro::Flow& flow, const faro::Files& files) {
  flow.print(faro::to_text(std::tuple(
                 faro::read_hdf5_attribute<faro::Text>(files, "@author"),
                 faro::read_hdf5_attribute<std::int8_t>(files, "Header@BoxSize"),
                 faro::read_hdf5_attribute<std::vector<double>>(files, "Header@MassTable"),
                 faro::read_hdf5_attribute<std::uint64_t>(files, "Header/Flags@large/1"))) +
             '\n');
}

void write_particles(faro::Flow& flow, std::uint64_t count) {
  flow.write(GenerateParticles{}, faro::Numbers{count});
  flow.set_attribute("/", "author", "张三");
  flow.set_attribute("Header", "BoxSize", 100.0);
  flow.set_attribute("Header", "type", "");
  flow.set_attribute("Header", "MassTable", std::array{0.0F, 1.5F});
  flow.set_attribute("Header/Flags", "periodic", true);
  flow.set_attribute("Header/Flags", "none", std::vector<int>());
  flow.set_attribute("Header/Flags", "large", std::vector<std::uint64_t>(count, ~0ULL));
}

struct Hdf5Jobs {
  static void drive(faro::Flow& flow) {
    const std::vector<std::string>& arguments = flow.arguments();
    const std::string& job = arguments.at(0);
    const auto get_number = [&](std::size_t index) { return std::stoi(arguments.at(index)); };
    const auto get_count = [&](std::size_t index) { return std::stoull(arguments.at(index)); };
    if (job == "particles") {
      write_particles(flow, get_count(1));
    } else if (job == "read-particles") {
      flow.write(ReadParticles{}, faro::Files{{arguments.at(1)}});
    } else if (job == "attributes") {
      print_attributes(flow, {{arguments.at(1)}});
    } else if (job == "copy-floats") {
      copy_cells<float>(flow, {{arguments.at(1)}}, arguments.at(2), arguments.at(3));
    } else if (job == "copy-integers") {
      copy_cells<int>(flow, {{arguments.at(1)}}, arguments.at(2), arguments.at(3));
    } else if (job == "dense-grid") {
      flow.run(WriteDenseGrid{{"density", {get_count(1), get_count(2), get_count(3)}}},
               faro::Numbers{get_count(1) * get_count(2) * get_count(3), sizeof(float)});
    } else if (job == "deposit") {
      const Cell shape{get_number(1), get_number(2), get_number(3)};
      const auto counts = flow.run(Deposit{shape}, faro::Numbers{get_count(4)});
      flow.write(faro::Grid<std::int32_t>{"step/counts", shape, -1}, counts);
      flow.write(faro::Grid<double>{"step/density", shape}, counts);
      flow.set_attribute("step/density", "time", 0.5);
    } else {
      flow.write(MisuseOutputs{job}, faro::Numbers{4});
    }
  }
};

}  // namespace

int main(int argc, char** argv) { return faro::run<Hdf5Jobs>(argc, argv); }
