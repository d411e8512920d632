// Fast functions for tokenising and parsing text.
#pragma once

#include <faro/detail/util/bytes.hpp>
#include <faro/detail/util/errors.hpp>

#include <array>
#include <charconv>
#include <concepts>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

namespace faro {
namespace detail {

/// Bit i is set if `text[i]` is part of a word, for the first 64 bytes of a non-empty text.
std::uint64_t get_word_mask(const char* text, std::size_t size);
/// The first byte from `text` that is not part of a word, or `end`.
const char* find_word_end(const char* text, const char* end);

/// Parses one to eight digits without a branch on their count, or returns false. Eight bytes must
/// be loadable from `text.data()`. A std::optional result would be passed through memory.
[[gnu::always_inline]] inline bool parse_short_integer(std::string_view text,
                                                       std::uint32_t& number) {
  if (text.size() - 1 >= 8) return false;
  std::uint64_t digits = (load<std::uint64_t>(hide_object_size(text.data())) ^ 0x3030303030303030U)
                         << (64 - 8 * text.size());
  if ((((digits + 0x7676767676767676U) | digits) & 0x8080808080808080U) != 0) return false;
  digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FFU;
  digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFFU;
  number = static_cast<std::uint32_t>(digits * (10000ULL << 32 | 1) >> 32);
  return true;
}

/// The same for one to 16 digits.
[[gnu::always_inline]] inline bool parse_medium_integer(std::string_view text,
                                                        std::uint64_t& number) {
  const std::size_t high_size = text.size() > 8 ? text.size() - 8 : 0;
  std::uint32_t high = 0;
  std::uint32_t low = 0;
  if ((high_size != 0 && !parse_short_integer({text.data(), high_size}, high)) ||
      !parse_short_integer({text.data() + high_size, text.size() - high_size}, low))
    return false;
  number = std::uint64_t{high} * 100'000'000 + low;
  return true;
}

template <class T>
std::optional<T> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace detail

/// The words of a text, as a range.
class Words {
 public:
  Words() = default;
  explicit Words(std::string_view text) : window_(text.data()), end_(window_ + text.size()) {
    if (!text.empty()) scan_window();
    ++*this;
  }

  // The range is also its iterator type.
  using value_type = std::string_view;
  using reference = std::string_view;
  using pointer = void;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::input_iterator_tag;
  Words begin() const { return *this; }
  Words end() const { return {}; }
  bool operator==(const Words& other) const { return word_.data() == other.word_.data(); }
  std::string_view operator*() const { return word_; }
  void operator++(int) { ++*this; }

  [[gnu::always_inline]] Words& operator++() {
    while (ends_ == 0) [[unlikely]] {
        // The next window starts with the unfinished word, if there is one.
        const std::ptrdiff_t step =
            std::countr_zero(starts_ | std::uint64_t{1} << 63) + (starts_ == 0);
        if (step >= end_ - window_) {
          word_ = {};
          return *this;
        }
        window_ += step;
        if (step == 0) {
          word_ = {window_, detail::find_word_end(window_, end_)};
          window_ = word_.data() + word_.size();
          starts_ = 0;
          if (window_ != end_) scan_window();
          return *this;
        }
        scan_window();
      }
    const auto start = static_cast<unsigned>(__builtin_ctzll(starts_));
    word_ = {window_ + start, static_cast<unsigned>(__builtin_ctzll(ends_)) - start};
    starts_ &= starts_ - 1;
    ends_ &= ends_ - 1;
    return *this;
  }

 private:
  /// Finds the words in 64 bytes. The first byte must not continue a word.
  void scan_window() {
    const std::uint64_t bits =
        detail::get_word_mask(window_, static_cast<std::size_t>(end_ - window_));
    starts_ = bits & ~(bits << 1);
    ends_ = ~bits & bits << 1;
  }

  const char* window_ = nullptr;
  const char* end_ = nullptr;
  std::uint64_t starts_ = 0;  // Bit i is set if a word that is yet to be read starts at byte i.
  std::uint64_t ends_ = 0;
  std::string_view word_;
};

/// Splits text at spaces, tabs, form feeds and line ends, like Java's StringTokenizer.
inline Words words(std::string_view text) { return Words(text); }

/// The words of a text that must have exactly `N`. Throws BadRecord otherwise.
template <std::size_t N>
std::array<std::string_view, N> words(std::string_view text) {
  std::array<std::string_view, N> fields;
  Words remaining(text);
  for (std::string_view& word : fields) {
    word = *remaining;
    ++remaining;
  }
  if (fields.back().empty() || remaining != remaining.end())
    throw BadRecord("expected " + std::to_string(N) + " fields, separated by spaces or tabs");
  return fields;
}

/// Removes spaces and tabs from both ends.
inline std::string_view trim(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Quotes text for a message, truncated and with control characters escaped.
std::string quote(std::string_view text);

/// Parses a size such as 512M, 1.5G or 4GiB, in powers of 1024. Throws UsageError.
std::uint64_t parse_size(std::string_view text);

/// Parses all of `text` as a decimal number. Returns nothing if it is invalid or out of range for
/// `T`.
template <class T>
inline std::optional<T> try_parse(std::string_view text) {
  if constexpr (std::integral<T> && sizeof(T) >= 4) {
    if (std::uint64_t number = 0; (sizeof(T) >= 8 || text.size() <= 8) &&
                                  detail::can_load(text.data(), 8) &&
                                  detail::parse_medium_integer(text, number))
      return static_cast<T>(number);
  }
  return detail::parse_number<T>(text);
}

/// Like `try_parse`, but throws BadRecord.
template <class T>
T parse(std::string_view text) {
  if (const std::optional<T> number = try_parse<T>(text)) return *number;
  if constexpr (std::integral<T>)
    detail::throw_invalid_integer(text, sizeof(T), std::is_signed_v<T>);
  throw BadRecord(quote(text) + " is not a number");
}

}  // namespace faro
