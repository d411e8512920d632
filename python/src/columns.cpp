#include "columns.hpp"

#include <datetime.h>
#include <fmt/format.h>

#include "bindings.hpp"
#include "types/column_types.hpp"
#include "types/column_values.hpp"
#include "util/strings.hpp"

namespace faro::python {
namespace {

bool is_decimal(py::handle object) { return get_type_name(object) == "decimal.Decimal"; }

py::object make_time(std::int64_t ticks, const ColumnType& type) {
  // A datetime has no nanoseconds.
  if (type.scale == 9) return py::module_::import("numpy").attr("datetime64")(ticks, "ns");
  const Int128 microseconds = ticks * get_power_of_ten(6 - type.scale);
  constexpr std::int64_t per_second = 1'000'000;
  constexpr std::int64_t per_day = 86'400 * per_second;
  const py::object epoch = steal_result(PyDateTimeAPI->DateTime_FromDateAndTime(
      1970, 1, 1, 0, 0, 0, 0, type.is_utc ? PyDateTime_TimeZone_UTC : Py_None,
      PyDateTimeAPI->DateTimeType));
  return epoch + steal_result(PyDelta_FromDSU(static_cast<int>(microseconds / per_day),
                                              static_cast<int>(microseconds % per_day / per_second),
                                              static_cast<int>(microseconds % per_second)));
}

py::list make_list(const Column& column, const ColumnType& type,
                   std::pair<std::size_t, std::size_t> row_range) {
  py::list objects(row_range.second - row_range.first);
  for (auto [row, end] = row_range; row < end; ++row)
    objects[row - row_range.first] = make_object(column, type, row);
  return objects;
}

/// Appends a number, a date or a time by its text, so that the engine's rules of conversion apply.
bool append_as_text(ColumnBuilder& builder, const py::object& value) {
  const ColumnType& type = builder.get_type();
  const ColumnType value_type = infer_type(value);
  if (value_type.is_string() || type.is_string() || value_type.is_list()) return false;
  if (value_type.id == TypeId::float64 && type.is_number()) {
    const double number = PyFloat_AS_DOUBLE(value.ptr());
    return append_converted(builder, {.size = 1, .values = reinterpret_cast<const char*>(&number)},
                            value_type, 0);
  }
  return append_parsed(builder, get_text(py::str(value)));
}

bool try_append_object(ColumnBuilder& builder, py::handle object) {
  const py::object value = convert_to_builtin(object);
  PyObject* const pointer = value.ptr();
  const ColumnType& type = builder.get_type();
  std::int64_t integer = 0;
  if (value.is_none()) {
    builder.append_null();
  } else if (type.is_string() &&
             (PyUnicode_Check(pointer) || (PyBytes_Check(pointer) && type.id == TypeId::bytes))) {
    builder.append_string(PyUnicode_Check(pointer) ? get_text(value) : get_bytes(value));
    builder.check_offsets();
  } else if (type.id == TypeId::int64 && PyLong_CheckExact(pointer) && get_int64(value, integer)) {
    builder.append_value(integer);
  } else if (type.id == TypeId::float64 && PyFloat_Check(pointer)) {
    builder.append_value(PyFloat_AS_DOUBLE(pointer));
  } else if (type.is_list()) {
    if (!is_sequence(value) ||
        (type.id == TypeId::fixed_list && get_elements(value).size() != type.list_size))
      return false;
    for (PyObject* element : get_elements(value)) {
      if (!try_append_object(builder.get_elements(), element)) return false;
    }
    builder.end_list();
  } else {
    return append_as_text(builder, value);
  }
  return true;
}

ColumnType infer_element_type(py::handle sequence, int depth) {
  ColumnType type;
  for (const py::handle element : sequence) type = unify_types(type, infer_type(element, depth));
  return type;
}

[[noreturn]] void throw_type_mismatch(std::string_view column_name, const ColumnType& type,
                                      std::string_view value) {
  throw py::type_error(fmt::format(
      "column {} has the type {}, which cannot represent {}; specify another type in `schema`",
      quote(column_name), format_type(type), quote(value)));
}

OwnedColumn make_column_from_objects(const py::list& objects, const std::string& name,
                                     const std::optional<std::string>& type) {
  ColumnBuilder builder(type ? parse_type(*type) : infer_element_type(objects, 0));
  for (const py::handle object : objects) append_object(builder, object, name);
  return OwnedColumn::adopt(std::move(builder));
}

/// `values` is a contiguous array, with one more dimension for each level of fixed-size lists.
/// `validity` has a bit for each of its elements, or is empty.
OwnedColumn make_column_from_buffer(const std::string& element_type, const py::buffer& values,
                                    const py::bytes& validity) {
  const py::buffer_info buffer = values.request();
  OwnedColumn column{parse_type(element_type),
                     {.size = static_cast<std::size_t>(buffer.size),
                      .values = static_cast<const char*>(buffer.ptr)},
                     make_owner(py::make_tuple(values, validity))};
  if (!get_bytes(validity).empty())
    column.view.validity = reinterpret_cast<const std::uint8_t*>(get_bytes(validity).data());
  for (std::size_t i = buffer.shape.size(); i-- > 1;) {
    const auto list_size = static_cast<std::size_t>(buffer.shape[i]);
    column.type = ColumnType::make_fixed_list(column.type, list_size);
    column.view = {.size = column.view.size / list_size, .children = {column.view}};
  }
  return column;
}

OwnedColumn convert_column(const OwnedColumn& column, const std::string& name,
                           const std::string& type_name) {
  const ColumnType type = parse_type(type_name);
  if (type == column.type) return column;
  ColumnBuilder builder(type);
  if (const auto row = append_converted_rows(builder, column.view, column.type, column.view.size))
    throw_type_mismatch(name, type, format_value(column.view, column.type, *row));
  return OwnedColumn::adopt(std::move(builder));
}

/// The innermost elements of fixed-size lists, or else the column itself.
std::pair<const Column&, const ColumnType&> get_leaf(const Column& column, const ColumnType& type) {
  if (type.id != TypeId::fixed_list) return {column, type};
  return get_leaf(column.children[0], type.children[0]);
}

}  // namespace

OwnedColumn OwnedColumn::adopt(ColumnBuilder builder) {
  const auto owner = std::make_shared<const ColumnBuilder>(std::move(builder));
  return {owner->get_type(), owner->get_column(), owner};
}

py::object make_object(const Column& column, const ColumnType& type, std::size_t row) {
  if (type.id == TypeId::null || column.is_null(row)) return py::none();
  if (type.is_list())
    return make_list(column.children[0], type.children[0], get_element_range(column, type, row));
  switch (type.id) {
    case TypeId::text: try { return make_text(column.get_string(row));
      } catch (const py::error_already_set&) {
        throw BadRecord(quote(column.get_string(row)) +
                        " is not valid UTF-8; specify the input's encoding, or the type bytes");
      }
    case TypeId::bytes: return make_bytes(column.get_string(row));
    case TypeId::boolean: return py::bool_(column.get_value<bool>(row));
    case TypeId::decimal:
      return py::module_::import("decimal").attr("Decimal")(format_value(column, type, row));
    case TypeId::date:
      return steal_result(PyDate_FromDate(1970, 1, 1)) +
             steal_result(PyDelta_FromDSU(column.get_value<std::int32_t>(row), 0, 0));
    case TypeId::timestamp: return make_time(column.get_value<std::int64_t>(row), type);
    default:
      return visit_value_type(type.id, [&]<class T>(T) -> py::object {
        if constexpr (std::floating_point<T>) {
          return py::float_(column.get_value<T>(row));
        } else {
          return make_integer(column.get_value<T>(row));
        }
      });
  }
}

ColumnType infer_type(py::handle object, int depth) {
  check_depth(depth);
  const py::object value = convert_to_builtin(object);
  PyObject* const pointer = value.ptr();
  if (PyUnicode_Check(pointer)) return {TypeId::text};
  if (PyBool_Check(pointer)) return {TypeId::boolean};
  if (std::int64_t integer = 0; PyLong_Check(pointer) && get_int64(value, integer))
    return {TypeId::int64};
  if (PyLong_Check(pointer)) return ColumnType::make_decimal(ColumnType::max_precision, 0);
  if (PyFloat_Check(pointer)) return {TypeId::float64};
  if (value.is_none()) return {};
  if (PyBytes_Check(pointer)) return {TypeId::bytes};
  if (is_sequence(value)) return ColumnType::make_list(infer_element_type(value, depth + 1));
  if (PyDateTime_Check(pointer))
    return ColumnType::make_timestamp(6, !value.attr("utcoffset")().is_none());
  if (PyDate_Check(pointer)) return {TypeId::date};
  if (get_type_name(value) == "numpy.datetime64") return ColumnType::make_timestamp(9);
  if (is_decimal(value) && value.attr("is_finite")().cast<bool>()) {
    const int scale = -value.attr("as_tuple")().attr("exponent").cast<int>();
    return ColumnType::make_decimal(ColumnType::max_precision,
                                    std::clamp(scale, 0, ColumnType::max_precision));
  }
  throw py::type_error(
      fmt::format("a column cannot hold an object of the type {}", get_type_name(value)));
}

ColumnType unify_types(const ColumnType& a, const ColumnType& b) {
  if (const std::optional<ColumnType> type = find_common_type(a, b)) return *type;
  throw py::type_error(
      fmt::format("one column has values of the types {} and {}", format_type(a), format_type(b)));
}

void append_object(ColumnBuilder& builder, py::handle object, std::string_view column_name) {
  if (!try_append_object(builder, object))
    throw_type_mismatch(column_name, builder.get_type(), get_text(py::repr(object)));
}

OwnedColumns release_columns(BatchBuilder& builder) {
  OwnedColumns columns;
  for (ColumnBuilder& column : builder.release_columns())
    columns.push_back(OwnedColumn::adopt(std::move(column)));
  return columns;
}

RecordBatch make_batch_view(const OwnedColumns& columns) {
  RecordBatch batch{columns.empty() ? 0 : columns[0].view.size};
  for (const OwnedColumn& column : columns) {
    if (column.view.size != batch.row_count) {
      throw py::value_error(fmt::format("the columns of a batch have {} and {} values",
                                        batch.row_count, column.view.size));
    }
    batch.columns.push_back(column.view);
  }
  return batch;
}

void bind_columns(py::module_& native) {
  PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) throw py::error_already_set();
  py::class_<OwnedColumn>(native, "Column", py::buffer_protocol())
      .def_static("from_objects", make_column_from_objects)
      .def_static("from_buffer", make_column_from_buffer)
      .def("convert", convert_column)
      .def_property_readonly("type", [](const OwnedColumn& self) { return format_type(self.type); })
      .def("__len__", [](const OwnedColumn& self) { return self.view.size; })
      .def("to_list",
           [](const OwnedColumn& self) {
             return make_list(self.view, self.type, {0, self.view.size});
           })
      .def("get_validity",
           [](const OwnedColumn& self) {
             const Column& leaf = get_leaf(self.view, self.type).first;
             if (leaf.validity == nullptr) return make_bytes("");
             return make_bytes({reinterpret_cast<const char*>(leaf.validity), (leaf.size + 7) / 8});
           })
      .def_buffer([](const OwnedColumn& self) {
        const auto [leaf, type] = get_leaf(self.view, self.type);
        return py::buffer_info(reinterpret_cast<const std::uint8_t*>(leaf.values),
                               static_cast<py::ssize_t>(leaf.size * type.get_width()));
      });
  native.def("unify_types", [](const std::string& a, const std::string& b) {
    return format_type(unify_types(parse_type(a), parse_type(b)));
  });
}

}  // namespace faro::python
