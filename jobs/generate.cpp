#include <faro/faro.hpp>

#include <cmath>

/// SplitMix64: the same numbers from the same seed with any compiler.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) { state_ = next(); }

  std::uint64_t next() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
  }

  std::uint64_t next_in_range(std::uint64_t min, std::uint64_t max) {
    return min + next() % (max - min + 1);
  }
  std::string next_number_text(std::uint64_t min, std::uint64_t max) {
    return std::to_string(next_in_range(min, max));
  }

  /// An integer n in [1, `count`], with a probability about proportional to 1 / n.
  std::uint64_t next_zipf(double count) {
    constexpr double start = 0.5615;  // exp(-gamma): log(n / start) approximates harmonic(n).
    const double uniform = static_cast<double>(next() >> 11) * 0x1p-53;
    return static_cast<std::uint64_t>(
        std::lround(start * std::pow((count + 0.5) / start, uniform)));
  }

  std::string next_string(std::string_view alphabet, std::size_t size) {
    std::string result(size, ' ');
    for (char& c : result) c = alphabet[next() % alphabet.size()];
    return result;
  }

 private:
  std::uint64_t state_;
};

constexpr std::string_view lowercase = "abcdefghijklmnopqrstuvwxyz";
constexpr std::string_view uppercase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view uppercase_and_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
constexpr std::string_view printable =
    "!#$%&()*+-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]^_abcdefghijklmnopqrstuvwxyz{|}~";

/// Generates one line. `seed` also determines the vocabulary.
using LineGenerator = std::string (*)(Random&, std::uint64_t seed);

const std::map<std::string, LineGenerator, std::less<>> line_generators = {
    {"words",
     [](Random& random, std::uint64_t seed) {
       std::string line;
       for (std::uint64_t remaining_words = random.next_in_range(5, 15); remaining_words > 0;
            --remaining_words) {
         const std::uint64_t rank = random.next_zipf(1e6);
         Random word_random(seed ^ rank << 32);
         // Rare words are longer, since short ones would collide.
         line += word_random.next_string(
             lowercase, word_random.next_in_range(
                            rank < 20 ? 1 : (rank < 400 ? 2 : (rank < 9000 ? 3 : 5)), 11));
         if (remaining_words > 1) line += ' ';
       }
       return line;
     }},
    {"tera", [](Random& random, std::uint64_t) { return random.next_string(printable, 99); }},
    {"urls",
     [](Random& random, std::uint64_t seed) {
       constexpr std::array sections = {"/user/", "/item/", "/search/", "/static/img/",
                                        "/api/v1/orders/"};
       Random url_random(seed ^ random.next_zipf(2e6) << 32);
       const std::string section = sections.at(url_random.next_in_range(0, sections.size() - 1));
       return section + url_random.next_string(lowercase, url_random.next_in_range(6, 18));
     }},
    {"links",
     [](Random& random, std::uint64_t) {
       const std::string id = random.next_number_text(1000, 1999);
       return "< id=" + id + "  www." + random.next_string(uppercase_and_digits, 4) + ".com>";
     }},
    {"scores",
     [](Random& random, std::uint64_t) {
       std::string line = random.next_string(lowercase, random.next_in_range(4, 10));
       for (int subject = 0; subject < 3; ++subject) line += ',' + random.next_number_text(0, 100);
       return line;
     }},
    {"flights",
     [](Random& random, std::uint64_t) {
       std::string line = random.next_number_text(1, 12);
       line += ',' + random.next_number_text(1, 7);
       line += ',' + random.next_string(uppercase, 2);
       line += random.next_number_text(1000, 9999);
       line += ',' + random.next_string(uppercase, 3);
       return line + ',' + random.next_number_text(0, 179);
     }},
    {"edges",
     [](Random& random, std::uint64_t seed) {
       const std::string source = random.next_number_text(0, 899'999);
       const std::uint64_t target_index = random.next_in_range(0, 1) == 0
                                              ? random.next_zipf(1e6)
                                              : random.next_in_range(1, 1'000'000);
       return source + ' ' + std::to_string((target_index * 7919 + seed) % 1'000'000);
     }},
};

struct Generate {
  static constexpr auto description =
      "Writes about SIZE bytes of seeded test data.\n"
      "KIND is words, tera, urls, links, scores, flights or edges.";
  static constexpr auto arguments = "KIND SIZE";
  static constexpr bool map_only = true;
  /// Each chunk has a seed of its own, so the lines are the same on any number of ranks.
  static constexpr std::uint64_t chunk_size = 64'000;

  std::uint64_t seed = 1;
  std::uint64_t size = 0;
  LineGenerator make_line = nullptr;

  void parameters(faro::Parameters& parameters) {
    parameters.add("seed", seed, "The seed of the random number generator");
  }

  void map(std::uint64_t first, std::uint64_t end, auto& out) {
    for (std::uint64_t chunk = first; chunk < end; ++chunk) {
      Random random(Random(seed).next() + chunk);
      for (std::uint64_t written_bytes = 0;
           written_bytes < std::min(chunk_size, size - chunk * chunk_size);) {
        const std::string line = make_line(random, seed);
        out.write(line);
        written_bytes += line.size() + 1;
      }
    }
  }

  void drive(faro::Flow& flow) {
    const auto kind = line_generators.find(flow.arguments().front());
    if (flow.arguments().size() != 2 || kind == line_generators.end())
      throw faro::UsageError(
          "expected KIND SIZE, where KIND is words, tera, urls, links, scores, flights or edges");
    make_line = kind->second;
    size = faro::parse_size(flow.arguments().back());
    flow.write(*this, faro::Numbers{(size + chunk_size - 1) / chunk_size, chunk_size});
  }
};

int main(int argc, char** argv) { return faro::run<Generate>(argc, argv); }
