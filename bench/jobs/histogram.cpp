#include <faro/faro.hpp>
#include <faro/hdf5_rows.hpp>

struct Histogram {
  static constexpr auto description =
      "Counts the particles in each cell of a 64x64x64 grid over the unit cube.";
  using Key = std::tuple<int, int, int>;
  using Value = faro::LongWritable;
  faro::Hdf5Rows<std::span<const float>> input{{"particles/position"}};

  static int get_cell_index(float coordinate) {
    if (!(coordinate >= 0 && coordinate < 1))
      throw faro::BadRecord("a coordinate is outside [0, 1)");
    return static_cast<int>(coordinate * 64);
  }

  void map(std::span<const float> position, auto& out) {
    if (position.size() != 3) throw faro::BadRecord("expected three coordinates");
    out.write(
        Key{get_cell_index(position[0]), get_cell_index(position[1]), get_cell_index(position[2])},
        1);
  }

  void combine(Value& sum, Value count) { sum += count; }
};

int main(int argc, char** argv) { return faro::run<Histogram>(argc, argv); }
