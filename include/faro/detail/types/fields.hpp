// Iterates over the fields of a struct or tuple.
#pragma once

#include <faro/detail/types/type_traits.hpp>
#include <faro/detail/util/errors.hpp>

namespace faro::detail {

/// The declared type, sort direction and optional name of a field.
template <class T, bool Descending = false>
struct FieldInfo {
  using Type = std::remove_const_t<T>;
  static constexpr bool descending = Descending;
  const char* name = nullptr;
};

/// The archive that Faro passes to `serialize`. It calls a visitor for each field.
template <class Visit>
class FieldArchive {
 public:
  explicit FieldArchive(Visit& visit) : visit_(visit) {}

  template <class T, bool Descending>
  FieldArchive& operator&(Field<T, Descending> member) {
    visit_(FieldInfo<T, Descending>{member.name}, member.value);
    return *this;
  }
  template <class T>
  FieldArchive& operator&(T& member) {
    return *this & field(nullptr, member);
  }

 private:
  Visit& visit_;
};

/// Calls `visit(info, field)` for each field of a `T`, or of a tuple that is writable as `T`.
template <class T, class SourceType, class Visit>
void for_each_field(SourceType& record, Visit visit) {
  if constexpr (Struct<T>) {
    FieldArchive<Visit> archive(visit);
    const_cast<T&>(record).serialize(archive, 0U);  // One `serialize` both saves and loads.
  } else {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (visit(FieldInfo<std::tuple_element_t<I, T>>{}, std::get<I>(record)), ...);
    }
    (std::make_index_sequence<std::tuple_size_v<T>>());
  }
}

template <class T>
inline constexpr char type_tag = 0;

/// Throws unless `record` serialises fields of the same types as a default-constructed `T`.
template <class T>
void check_field_types(const T& record) {
  const auto compute_signature = [](const T& object) {
    std::uintptr_t signature = 0;
    for_each_field<T>(object, [&]<class Info>(Info, const auto&) {
      signature = 31 * signature + reinterpret_cast<std::uintptr_t>(&type_tag<typename Info::Type>);
    });
    return signature;
  };
  static const std::uintptr_t expected_signature = compute_signature(T{});
  if (compute_signature(record) != expected_signature) throw_varying_fields();
}

}  // namespace faro::detail
