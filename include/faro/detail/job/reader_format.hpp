// Adapts a record reader, as split.hpp describes it, to the engine.
#pragma once

#include <faro/detail/job/source.hpp>

#include <algorithm>

namespace faro::detail {

template <class Reader>
concept DeclaresOptions = requires(Reader reader) {
  *reader.options.begin() == InputOption();
};

template <class Reader>
class ReaderFormat final : public InputFormat {
 public:
  /// `reader` must outlive this object.
  explicit ReaderFormat(const Reader& reader) : reader_(reader) {}

  bool is_splittable() const override {
    return requires { requires Reader::splittable; };
  }

  void inspect([[maybe_unused]] InputFiles& files) const override {
    if constexpr (requires { reader_.inspect(files); }) reader_.inspect(files);
  }

  std::optional<std::uint64_t> find_next_record([[maybe_unused]] Split& split) const override {
    if constexpr (requires { reader_.find_next_record(split); })
      return reader_.find_next_record(split);
    return std::nullopt;
  }

  bool declares_options() const override { return DeclaresOptions<Reader>; }

  /// A reader that declares no `options` may use any, through `split.options`.
  bool uses_option([[maybe_unused]] InputOption option) const override {
    if constexpr (DeclaresOptions<Reader>) {
      return std::count(reader_.options.begin(), reader_.options.end(), option) > 0;
    }
    return true;
  }

 private:
  const Reader& reader_;
};

/// The text arguments of a record, for a reader that has no RecordLocator.
inline std::string get_record_text(const auto&... record) {
  std::string text;
  [[maybe_unused]] const auto append = [&]<class Field>([[maybe_unused]] const Field& field) {
    if constexpr (std::convertible_to<const Field&, std::string_view>)
      text.append(text.empty() ? "" : "\t").append(std::string_view(field));
  };
  (append(record), ...);
  return text;
}

/// Calls `read(map)` for a split, and returns the record count. This is the only handler of
/// BadRecord, for every reader and source.
///
/// Reading polls once per block, which is too seldom for other ranks if `map` is slow. So after
/// each interval of records, this calls `poll(interval)`, which returns the next interval.
std::uint64_t read_split(InputSplit& split, auto&& read, auto&& map, auto&& poll) {
  std::uint32_t interval = 1;
  std::uint64_t poll_record_number = interval;
  std::uint32_t records_until_poll = interval;  // The only counter that each record updates.
  const auto get_record_count = [&] { return poll_record_number - records_until_poll; };
  try {
    read([&](const auto&... record) __attribute__((always_inline)) {
      if (--records_until_poll == 0) [[unlikely]]
        poll_record_number += records_until_poll = interval = poll(interval);
      try {
        map(record...);
      } catch (const BadRecord& bad_record) {
        ++split.rejected_count;
        split.reject_mapped_record(get_record_count(), get_record_text(record...),
                                   bad_record.what());
      }
    });
  } catch (const BadRecord& bad_record) {
    split.throw_reader_error(get_record_count() + 1, bad_record.what());
  }
  return get_record_count();
}

}  // namespace faro::detail
