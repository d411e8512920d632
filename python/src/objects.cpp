#include "objects.hpp"

#include <faro/detail/types/decoding.hpp>
#include <faro/printer.hpp>

#include <fmt/format.h>

#include "util/check.hpp"

namespace faro::python {
namespace {

constexpr int max_depth = 64;

void append_tag(Buffer& out, ValueTag tag) { out.push_back(static_cast<char>(tag)); }

void append_tagged_string(Buffer& out, ValueTag tag, std::string_view bytes) {
  append_tag(out, tag);
  out.append_varint(bytes.size());
  out.append(bytes);
}

py::object call_pickle(const char* function, const auto&... arguments) {
  static const py::handle pickle = py::module_::import("pickle").release();
  return pickle.attr(function)(arguments...);
}

template <class Sequence>
Sequence decode_sequence(const char*& cursor) {
  Sequence sequence(detail::read_varint(cursor));
  for (std::size_t i = 0, size = sequence.size(); i < size; ++i) sequence[i] = decode_value(cursor);
  return sequence;
}

void print_sequence(Buffer& out, py::handle sequence, bool is_nested, int depth) {
  const bool is_tuple = PyTuple_Check(sequence.ptr());
  if (is_nested) out.push_back(is_tuple ? '(' : '[');
  std::string_view separator;
  for (const py::handle element : sequence) {
    out.append(std::exchange(separator, is_tuple && !is_nested ? "\t" : ","));
    print_object(out, element, is_nested || !is_tuple, depth + 1);
  }
  if (is_nested) out.push_back(is_tuple ? ')' : ']');
}

void print_dictionary(Buffer& out, const py::dict& dictionary, int depth) {
  out.push_back('{');
  std::string_view separator;
  for (const auto& [key, value] : dictionary) {
    out.append(std::exchange(separator, ", "));
    print_object(out, key, true, depth + 1);
    out.push_back('=');
    print_object(out, value, true, depth + 1);
  }
  out.push_back('}');
}

}  // namespace

py::object convert_to_builtin(py::handle object) {
  PyObject* const pointer = object.ptr();
  auto unchanged = py::reinterpret_borrow<py::object>(object);
  if (PyUnicode_Check(pointer) || PyLong_Check(pointer) || PyFloat_CheckExact(pointer) ||
      is_sequence(object) || PyBytes_Check(pointer) || object.is_none())
    return unchanged;
  const std::string_view name = get_type_name(object);
  if (name.ends_with("NAType") || name.ends_with("NaTType")) return py::none();
  if (!py::hasattr(object, "tolist")) return unchanged;
  py::object converted = object.attr("tolist")();
  // A time in nanoseconds would become a plain int.
  return name == "numpy.datetime64" && PyLong_Check(converted.ptr()) ? unchanged : converted;
}

py::object make_integer(Int128 value) {
  if (const auto narrow = static_cast<std::int64_t>(value); narrow == value)
    return py::int_(narrow);
  return steal_result(PyLong_FromString(fmt::to_string(value).c_str(), nullptr, 10));
}

void check_depth(int depth) {
  if (depth > max_depth)
    throw py::value_error(fmt::format("an object is nested more than {} levels deep", max_depth));
}

// Subclasses are pickled, so that they keep their types.
void encode_value(Buffer& out, py::handle value, int depth) {
  PyObject* const pointer = value.ptr();
  if (std::int64_t integer = 0; PyLong_CheckExact(pointer) && get_int64(value, integer)) {
    append_tag(out, ValueTag::integer);
    out.append_varint(static_cast<std::uint64_t>(integer << 1 ^ integer >> 63));
  } else if (PyUnicode_CheckExact(pointer)) {
    append_tagged_string(out, ValueTag::text, get_text(value));
  } else if (PyFloat_CheckExact(pointer)) {
    append_tag(out, ValueTag::floating_point);
    out.append_raw(PyFloat_AS_DOUBLE(pointer));
  } else if (value.is_none()) {
    append_tag(out, ValueTag::none);
  } else if (PyBool_Check(pointer)) {
    append_tag(out, ValueTag::boolean);
    out.push_back(pointer == Py_True ? 1 : 0);
  } else if (PyBytes_CheckExact(pointer)) {
    append_tagged_string(out, ValueTag::bytes, get_bytes(value));
  } else if ((PyTuple_CheckExact(pointer) || PyList_CheckExact(pointer)) && depth < max_depth) {
    append_tag(out, PyTuple_Check(pointer) ? ValueTag::tuple : ValueTag::list);
    out.append_varint(get_elements(value).size());
    for (PyObject* element : get_elements(value)) encode_value(out, element, depth + 1);
  } else {
    append_tagged_string(out, ValueTag::pickle, get_bytes(call_pickle("dumps", value, -1)));
  }
}

py::object decode_value(const char*& cursor) {
  switch (const auto tag = static_cast<ValueTag>(*cursor++)) {
    case ValueTag::none: return py::none();
    case ValueTag::boolean: return py::bool_(*cursor++ != 0);
    case ValueTag::integer: {
      const std::uint64_t bits = detail::read_varint(cursor);
      return py::int_(static_cast<std::int64_t>(bits >> 1 ^ -(bits & 1)));
    }
    case ValueTag::floating_point:
      return py::float_(load<double>(std::exchange(cursor, cursor + sizeof(double))));
    case ValueTag::text: return make_text(detail::read_length_prefixed(cursor));
    case ValueTag::bytes: return make_bytes(detail::read_length_prefixed(cursor));
    case ValueTag::tuple: return decode_sequence<py::tuple>(cursor);
    case ValueTag::list: return decode_sequence<py::list>(cursor);
    case ValueTag::pickle:
      return call_pickle("loads", make_bytes(detail::read_length_prefixed(cursor)));
    default:
      FARO_CHECK(tag == ValueTag::length_prefixed);
      detail::read_varint(cursor);
      return decode_value(cursor);
  }
}

void print_object(Buffer& out, py::handle object, bool is_nested, int depth) {
  check_depth(depth);
  const py::object value = convert_to_builtin(object);
  PyObject* const pointer = value.ptr();
  if (PyUnicode_Check(pointer)) {
    out.append(get_text(value));
  } else if (PyBool_Check(pointer)) {
    Printer(out) << (pointer == Py_True);
  } else if (std::int64_t integer = 0; PyLong_Check(pointer) && get_int64(value, integer)) {
    Printer(out) << integer;
  } else if (PyFloat_Check(pointer)) {
    Printer(out) << PyFloat_AS_DOUBLE(pointer);
  } else if (value.is_none()) {
    Printer(out) << null;
  } else if (PyBytes_Check(pointer)) {
    out.append(get_bytes(value));
  } else if (is_sequence(value)) {
    print_sequence(out, value, is_nested, depth);
  } else if (PyDict_Check(pointer)) {
    print_dictionary(out, py::reinterpret_borrow<py::dict>(value), depth);
  } else if (PyLong_Check(pointer) || Py_TYPE(pointer)->tp_str != PyBaseObject_Type.tp_str) {
    out.append(get_text(py::str(value)));
  } else {
    throw py::type_error(fmt::format(
        "cannot write an object of the type {} as text; convert it to a str, a number or a list",
        get_type_name(value)));
  }
}

}  // namespace faro::python
