// How exceptions and signals cross between Python and the engine. The GIL is held throughout.
#pragma once

#include <faro/error.hpp>

#include <pybind11/pybind11.h>

#include <optional>

namespace faro::python {

namespace py = pybind11;

/// Takes ownership of the result of a C API call. Throws the Python exception if it is null.
inline py::object steal_result(PyObject* result) {
  if (result == nullptr) [[unlikely]]
    throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

inline std::string_view get_type_name(py::handle object) { return Py_TYPE(object.ptr())->tp_name; }

/// Shares ownership of `object` with code that may release it on another thread.
std::shared_ptr<const void> make_owner(py::object object);

/// To be called in a catch block. Returns the traceback of a Python exception, and the message of a
/// pybind11 one. Rethrows any other exception.
std::string describe_python_exception();

/// Throws Error, with the traceback, if `function` fails in Python. `get_position()` says where.
void call_python(const auto& function, const auto& get_position) {
  try {
    function();
  } catch (...) {
    const std::string description = describe_python_exception();
    throw Error(get_position() + ": " + description);
  }
}

/// The engine's stop condition: runs signal handlers and other threads, and returns a reason if a
/// handler has raised an exception, as that of Ctrl-C does.
std::optional<std::string> poll_interpreter();

/// Raises the exception, if any, that has interrupted the engine.
void raise_pending_interrupt();

/// Python code must not be able to suppress an exception of the engine, such as a cancellation. To
/// be called in a catch block, this saves such an exception for `throw_deferred_exception`. It sets
/// a Python exception in any case.
void defer_current_exception();
void throw_deferred_exception();

}  // namespace faro::python
