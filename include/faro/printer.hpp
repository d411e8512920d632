// The text form of Writables.
#pragma once

#include <faro/detail/types/fields.hpp>
#include <faro/detail/util/buffer.hpp>

namespace faro {

class Printer;

namespace detail {

void print_number(Buffer& out, std::int64_t number);
void print_number(Buffer& out, std::uint64_t number);
/// Floating-point numbers print as in Java: 90.0, 1.0E7.
void print_number(Buffer& out, float number);
void print_number(Buffer& out, double number);
void print_hex(Buffer& out, std::string_view bytes);

template <class T>
concept HasCustomText = requires(const T& value, Printer& printer) {
  value.print(printer);
};

template <class T, bool IsNested = false, class SourceType>
void print(Buffer& out, const SourceType& value);

}  // namespace detail

/// Receives the text of a type with `void print(faro::Printer&) const`, or of a record writer.
class Printer {
 public:
  explicit Printer(detail::Buffer& out) : out_(out) {}

  /// Prints a character, a string or any Writable.
  template <class T>
  Printer& operator<<(const T& value) {
    if constexpr (std::convertible_to<const T&, std::string_view>) {
      out_.append(value);
    } else {
      detail::print<std::conditional_t<std::same_as<T, BytesView>, BytesWritable, T>>(out_, value);
    }
    return *this;
  }

 private:
  detail::Buffer& out_;
};

/// The text form of any Writable.
template <class T>
std::string to_text(const T& value) {
  detail::Buffer text;
  Printer(text) << value;
  return std::string(text.view());
}

namespace detail {

template <class T, bool IsNested, class SourceType>
void print_array(Buffer& out, const SourceType& array) {
  if (IsNested || Map<T>) out.push_back(Map<T> ? '{' : '[');
  std::string_view separator;
  for (const auto& element : array) {
    out.append(std::exchange(separator, Map<T> ? ", " : ","));
    if constexpr (Map<T>) {
      print<typename T::key_type, true>(out, element.first);
      out.push_back('=');
      print<typename T::mapped_type, true>(out, element.second);
    } else {
      print<Element<T>, true>(out, element);
    }
  }
  if (IsNested || Map<T>) out.push_back(Map<T> ? '}' : ']');
}

template <class T, bool IsNested, class SourceType>
void print_record(Buffer& out, const SourceType& record) {
  if (IsNested) out.push_back('(');
  bool is_first = true;
  for_each_field<T>(record, [&]<class Info>(Info, const auto& member) {
    if (!std::exchange(is_first, false)) out.push_back(IsNested ? ',' : '\t');
    print<typename Info::Type, IsNested>(out, member);
  });
  if (IsNested) out.push_back(')');
}

/// Prints `value` as a `T`. `IsNested` is true inside an array or map, where arrays and records
/// need brackets.
template <class T, bool IsNested, class SourceType>
inline void print(Buffer& out, const SourceType& value) {
  if constexpr (HasCustomText<T>) {
    Printer printer(out);
    value.print(printer);
  } else if constexpr (std::same_as<T, char>) {
    out.push_back(static_cast<char>(value));
  } else if constexpr (std::same_as<T, bool>) {
    out.append(value ? "true" : "false");
  } else if constexpr (std::floating_point<T>) {
    print_number(out, static_cast<T>(value));
  } else if constexpr (Number<T>) {
    using Wide = std::conditional_t<std::is_signed_v<Underlying<T>>, std::int64_t, std::uint64_t>;
    print_number(out, Wide{static_cast<Underlying<T>>(value)});
  } else if constexpr (std::same_as<T, Text>) {
    out.append(value);
  } else if constexpr (String<T>) {
    print_hex(out, get_bytes(value));
  } else if constexpr (Array<T>) {
    print_array<T, IsNested>(out, value);
  } else if constexpr (Record<T>) {
    print_record<T, IsNested>(out, value);
  } else if constexpr (Variant<T>) {
    std::visit(
        [&]<class Alternative>(const Alternative& alternative) {
          print<Alternative, IsNested>(out, alternative);
        },
        value);
  } else if constexpr (Optional<T>) {
    if (value) print<Element<T>, IsNested>(out, *value);
    if (!value) print<NullWritable>(out, null);
  } else if constexpr (Opaque<T>) {
    static_assert(HasCustomText<typename T::ArchivedType>,
                  "faro: a faro::Archived type needs a `print` member to be a job's output");
    print<typename T::ArchivedType>(out, static_cast<const typename T::ArchivedType&>(value));
  } else {
    require_writable<T>();
    out.append("(null)");
  }
}

}  // namespace detail
}  // namespace faro
