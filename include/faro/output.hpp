// Output formats, record writers and named outputs.
//
// A record writer formats a record for a text file. It is a type with
// `static void write(faro::Printer&, key, value)`, named by a job's `using Output = ...`.
#pragma once

#include <faro/printer.hpp>

#include <optional>
#include <string_view>

namespace faro {

/// An output format, identified by its --format name.
struct Format {
  std::string_view name;

  static const Format text, csv, jsonl, parquet, hdf5, seq;
  bool operator==(const Format&) const = default;
};

inline constexpr Format Format::text{"text"}, Format::csv{"csv"}, Format::jsonl{"jsonl"},
    Format::parquet{"parquet"}, Format::hdf5{"hdf5"}, Format::seq{"seq"};

/// The row layout of a text file, stored in the report so that `Csv` need not detect it. A job may
/// declare one as its `output_layout`. Only `csv_with_header` has a header.
namespace result_layout {
inline constexpr std::string_view tsv = "tsv";                          ///< Tabs, and no quoting.
inline constexpr std::string_view csv = "csv";                          ///< As in RFC 4180.
inline constexpr std::string_view headerless = "headerless";            ///< In any dialect.
inline constexpr std::string_view csv_with_header = "csv_with_header";  ///< Of --format csv.
}  // namespace result_layout

/// The default record writer: key, tab, value, line end. A NullWritable is omitted, with the tab.
struct TextLines {
  template <class Key, class Value>
  static void write(Printer& out, const Key& key, const Value& value) {
    constexpr bool has_key = !detail::Null<Key>;
    constexpr bool has_value = !detail::Null<Value>;
    if constexpr (has_key) out << key;
    if constexpr (has_key && has_value) out << '\t';
    if constexpr (has_value) out << value;
    if constexpr (has_key || has_value) out << '\n';
  }
};

/// Writes the bytes of a string key and a string value, with nothing between or after them.
struct RawBytes {
  static void write(Printer& out, const auto& key, const auto& value) {
    out << detail::get_bytes(key) << detail::get_bytes(value);
  }
};

/// Declares a named output with its own types, and a format that overrides --format.
template <class Key, class Value, class Output = TextLines>
struct NamedOutput {
  std::string_view name;
  std::optional<Format> format{};
};

}  // namespace faro
