#include "codec/text_encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>

#include "util/strings.hpp"

namespace faro {
namespace {

using namespace std::string_view_literals;
using Converter = std::unique_ptr<void, decltype(&iconv_close)>;

Converter open_converter(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw UsageError("unknown encoding " + quote(encoding) + "; `iconv -l` lists the names");
  }
  return {converter, iconv_close};
}

class Utf8BlockSource final : public BlockSource {
 public:
  Utf8BlockSource(std::unique_ptr<ByteReader> input, const std::string& encoding)
      : input_(std::move(input)), encoding_(encoding), converter_(open_converter(encoding)) {}

  std::string_view next() override {
    constexpr std::size_t capacity = 1 << 18;
    constexpr std::size_t max_character_size = 16;
    std::size_t free_size = capacity;
    char* destination = buffer_.reserve_tail(capacity);
    for (bool is_at_end = false; !is_at_end && free_size == capacity;) {
      const std::string_view bytes = input_->peek(max_character_size);
      is_at_end = bytes.empty();
      // A null source flushes the state of the converter.
      char* source = is_at_end ? nullptr : const_cast<char*>(bytes.data());
      std::size_t unconverted_size = bytes.size();
      iconv(converter_.get(), &source, &unconverted_size, &destination, &free_size);
      if (!is_at_end && unconverted_size == bytes.size())
        input_->throw_error("invalid byte sequence for the encoding " + encoding_);
      input_->read_exact(bytes.size() - unconverted_size);
    }
    return {buffer_.data(), capacity - free_size};
  }

 private:
  std::unique_ptr<ByteReader> input_;
  std::string encoding_;
  Converter converter_;
  Buffer buffer_;
};

/// A Unicode encoding whose code units have more than one byte.
struct WideEncoding {
  std::string_view name;
  std::string_view line_feed;

  std::size_t get_unit_size() const { return line_feed.size(); }

  std::uint32_t load_unit(const char* bytes) const {
    const bool is_big_endian = line_feed.front() == '\0';
    if (get_unit_size() == 2)
      return is_big_endian ? load_big_endian<std::uint16_t>(bytes) : load<std::uint16_t>(bytes);
    return is_big_endian ? load_big_endian<std::uint32_t>(bytes) : load<std::uint32_t>(bytes);
  }
};

constexpr std::array wide_encodings = {
    WideEncoding{"UTF-32LE", "\n\0\0\0"sv}, WideEncoding{"UTF-32BE", "\0\0\0\n"sv},
    WideEncoding{"UTF-16LE", "\n\0"sv}, WideEncoding{"UTF-16BE", "\0\n"sv}};

/// Whether `bytes`, apart from NULs and an incomplete last character, are UTF-8 text.
bool is_utf8_text_with_nuls(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t length = get_utf8_character_length(bytes);
    if (length == 0) return bytes.size() < 4;
    if (bytes[0] != '\0' && is_binary_control(static_cast<std::uint8_t>(bytes[0]))) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

bool is_wide_text(std::string_view prefix, const WideEncoding& encoding) {
  const std::size_t unit_count = prefix.size() / encoding.get_unit_size();
  std::size_t control_count = 0;
  std::size_t ascii_count = 0;
  std::size_t separator_count = 0;  // Line feeds and spaces.
  bool expects_low_surrogate = false;
  for (std::size_t index = 0; index < unit_count; ++index) {
    const std::uint32_t unit = encoding.load_unit(&prefix[index * encoding.get_unit_size()]);
    if (unit > 0x10FFFF || (unit >> 10 == 0xDC00 >> 10) != expects_low_surrogate) return false;
    expects_low_surrogate = unit >> 10 == 0xD800 >> 10;
    control_count += static_cast<std::size_t>(is_binary_control(unit));
    ascii_count += static_cast<std::size_t>(unit < 0x80 && !is_binary_control(unit));
    separator_count += static_cast<std::size_t>(unit == '\n' || unit == ' ');
  }
  // In byte-oriented text that contains NULs, most line feed bytes are not whole code units.
  const auto line_feed_byte_count =
      static_cast<std::size_t>(std::count(prefix.begin(), prefix.end(), '\n'));
  if (control_count > unit_count / 32 || 2 * separator_count < line_feed_byte_count) return false;
  // A short text is weak evidence, so all of it must be ASCII.
  if (ascii_count >= 3 && ascii_count * encoding.get_unit_size() == prefix.size()) return true;
  if (ascii_count >= 8 && 3 * ascii_count >= 2 * unit_count) return true;
  // In other scripts, only the separators are ASCII.
  return (separator_count >= 2 || prefix.ends_with(encoding.line_feed)) &&
         !is_utf8_text_with_nuls(prefix);
}

bool decodes_as_line_feed(std::string_view bytes, const std::string& encoding) {
  try {
    return Utf8BlockSource(std::make_unique<ByteReader>(bytes, ""), encoding).next() == "\n";
  } catch (const InvalidDataError&) {
    return false;
  }
}

}  // namespace

std::string_view detect_undeclared_encoding(std::string_view prefix,
                                            const std::string& encoding_option) {
  if (prefix.find('\0') == std::string_view::npos || prefix.starts_with(utf8_bom) ||
      !detect_encoding(prefix, "").empty()) {
    return "";
  }
  const std::string declared_encoding = detect_encoding(prefix, encoding_option);
  std::string_view undeclared_encoding;
  for (const WideEncoding& encoding : wide_encodings) {
    if (!is_wide_text(prefix, encoding)) continue;
    if (!declared_encoding.empty() && decodes_as_line_feed(encoding.line_feed, declared_encoding))
      return "";
    if (undeclared_encoding.empty()) undeclared_encoding = encoding.name;
  }
  return undeclared_encoding;
}

bool is_wide_encoding(const std::string& encoding) {
  return !encoding.empty() &&
         std::any_of(wide_encodings.begin(), wide_encodings.end(), [&](const WideEncoding& wide) {
           return decodes_as_line_feed(wide.line_feed, encoding);
         });
}

std::string detect_encoding(std::string_view prefix, const std::string& encoding_option) {
  if (prefix.starts_with(utf8_bom)) return "";
  if (prefix.starts_with("\xFF\xFE\0\0"sv) || prefix.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (prefix.starts_with("\xFF\xFE") || prefix.starts_with("\xFE\xFF")) return "UTF-16";
  // glibc does not recognize the spelling "latin-1".
  return to_lower(encoding_option) == "latin-1" ? "LATIN1" : encoding_option;
}

void check_encoding(const std::string& encoding) { open_converter(detect_encoding("", encoding)); }

std::unique_ptr<ByteSource> convert_to_utf8(std::unique_ptr<ByteReader> input,
                                            const std::string& encoding) {
  return std::make_unique<BlockByteSource>(
      std::make_unique<Utf8BlockSource>(std::move(input), encoding));
}

}  // namespace faro
