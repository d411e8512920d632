#pragma once

#include <random>
#include <string>
#include <vector>

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t next_bits() { return engine_(); }
  std::size_t next_below(std::size_t limit) { return next_bits() % limit; }
  /// True with a probability of 1 / `denominator`.
  bool next_bernoulli(std::size_t denominator) { return next_below(denominator) == 0; }

  template <class T>
  T choose(std::initializer_list<T> choices) {
    return choices.begin()[next_below(choices.size())];
  }

  std::string make_text(std::string_view alphabet, std::size_t max_size) {
    std::string text(next_below(max_size + 1), ' ');
    for (char& c : text) c = alphabet[next_below(alphabet.size())];
    return text;
  }

  /// Edge cases for sorting: duplicates, long shared prefixes, and the lowest and highest bytes.
  std::vector<std::string> make_edge_case_keys(std::size_t count) {
    const std::string alphabet =
        choose<std::string>({{"\0\1\xFF", 3}, "ab", {"\0", 1}, "abcdefghijklmnopqrstuvwxyz"});
    const std::string prefix(choose<std::size_t>({0, 0, 3, 30, 700}), alphabet.back());
    const auto max_size = choose<std::size_t>({0, 2, 6, 40, 300});
    std::vector<std::string> keys;
    while (keys.size() < count) {
      keys.push_back(!keys.empty() && next_bernoulli(3)
                         ? keys[next_below(keys.size())]
                         : (next_bernoulli(20) ? "" : prefix) + make_text(alphabet, max_size));
    }
    return keys;
  }

 private:
  std::mt19937_64 engine_;
};
