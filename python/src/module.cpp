#include <faro/error.hpp>

#include "bindings.hpp"
#include "util/version.hpp"

namespace {

void raise_error(const char* class_name, std::string_view message) {
  namespace py = pybind11;
  // A message may quote input that is not UTF-8.
  const auto text = py::reinterpret_steal<py::object>(
      PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
  PyErr_SetObject(py::module_::import("faro._errors").attr(class_name).ptr(), text.ptr());
}

}  // namespace

PYBIND11_MODULE(_native, native) {
  pybind11::register_local_exception_translator([](std::exception_ptr exception) {
    try {
      std::rethrow_exception(std::move(exception));
    } catch (const faro::UsageError& error) {
      raise_error("UsageError", error.what());
    } catch (const faro::Error& error) {
      raise_error("Error", error.what());
    }
  });
  native.attr("VERSION") = std::string(faro::version);
  faro::python::bind_jobs(native);
  faro::python::bind_columns(native);
  faro::python::bind_arrow_export(native);
  faro::python::bind_sessions(native);
}
