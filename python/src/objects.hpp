// The shuffled form and the text form of Python values.
#pragma once

#include <faro/table_schema.hpp>

#include <span>

#include "interpreter.hpp"
#include "util/detail_names.hpp"

namespace faro::python {

/// The first byte of an encoded value.
enum class ValueTag : std::uint8_t {
  none,
  boolean,
  integer,
  floating_point,
  text,
  bytes,
  tuple,
  list,
  pickle,
  // These are written by the combiners.
  length_prefixed,
  integer_sum,
  float_sum,
};

/// Converts a NumPy scalar or array to the equal builtin object, and the nulls of NumPy and pandas
/// to None. Returns any other object unchanged.
py::object convert_to_builtin(py::handle object);

/// The UTF-8 bytes of a str. They remain valid while it exists.
inline std::string_view get_text(py::handle text) {
  Py_ssize_t size = 0;
  const char* const data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) [[unlikely]]
    throw py::error_already_set();
  return {data, static_cast<std::size_t>(size)};
}

inline std::string_view get_bytes(py::handle bytes) {
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

inline py::object make_text(std::string_view text) {
  return steal_result(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), nullptr));
}

inline py::object make_bytes(std::string_view bytes) {
  return steal_result(PyBytes_FromStringAndSize(bytes.data(), std::ssize(bytes)));
}

/// Returns false if the int does not fit.
inline bool get_int64(py::handle integer, std::int64_t& value) {
  int overflow = 0;
  value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  return overflow == 0;
}

py::object make_integer(Int128 value);

/// The elements of a tuple or a list.
inline std::span<PyObject* const> get_elements(py::handle sequence) {
  return {PySequence_Fast_ITEMS(sequence.ptr()),
          static_cast<std::size_t>(PySequence_Fast_GET_SIZE(sequence.ptr()))};
}

inline bool is_sequence(py::handle object) {
  return PyTuple_Check(object.ptr()) || PyList_Check(object.ptr());
}

/// Throws if tuples and lists are nested too deeply for recursive functions.
void check_depth(int depth);

/// Appends any object that can be pickled.
void encode_value(Buffer& out, py::handle value, int depth = 0);
py::object decode_value(const char*& cursor);

/// Appends the text that a C++ job writes for the corresponding Writable. Bytes are not converted.
void print_object(Buffer& out, py::handle object, bool is_nested = false, int depth = 0);

}  // namespace faro::python
