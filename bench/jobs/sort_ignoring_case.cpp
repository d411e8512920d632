#include <faro/faro.hpp>

struct SortIgnoringCase {
  static constexpr auto description = "Sorts lines as `sort -f` does, through a comparator.";

  static int to_upper(unsigned char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; }

  static bool less(std::string_view a, std::string_view b) {
    return std::lexicographical_compare(
        a.begin(), a.end(), b.begin(), b.end(),
        [](unsigned char x, unsigned char y) { return to_upper(x) < to_upper(y); });
  }
};

int main(int argc, char** argv) { return faro::run<SortIgnoringCase>(argc, argv); }
