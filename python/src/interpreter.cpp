#include "interpreter.hpp"

#include <utility>

#include "util/clock.hpp"

namespace faro::python {
namespace {

thread_local std::exception_ptr pending_interrupt;
thread_local std::exception_ptr deferred_exception;

}  // namespace

std::shared_ptr<const void> make_owner(py::object object) {
  return {object.release().ptr(), [](PyObject* owned) {
            if (Py_IsInitialized() == 0) return;
            const py::gil_scoped_acquire lock;
            Py_DECREF(owned);
          }};
}

std::string describe_python_exception() {
  throw_deferred_exception();
  try {
    throw;
  } catch (const py::builtin_exception& error) {
    return error.what();
  } catch (const py::error_already_set& error) {
    if (error.matches(PyExc_KeyboardInterrupt)) {
      pending_interrupt = std::current_exception();
      return "interrupted";
    }
    return py::module_::import("faro._errors")
        .attr("format_traceback")(error.value(), error.trace() ? error.trace() : py::none())
        .cast<std::string>();
  }
}

std::optional<std::string> poll_interpreter() {
  thread_local Clock::time_point last_release_time;
  if (Clock::now() - last_release_time > std::chrono::milliseconds(20)) {
    PyEval_RestoreThread(PyEval_SaveThread());
    last_release_time = Clock::now();
  }
  if (!pending_interrupt && PyErr_CheckSignals() != 0)
    pending_interrupt = std::make_exception_ptr(py::error_already_set());
  return pending_interrupt ? std::optional<std::string>("a signal") : std::nullopt;
}

void raise_pending_interrupt() {
  if (pending_interrupt) std::rethrow_exception(std::exchange(pending_interrupt, nullptr));
}

void defer_current_exception() {
  try {
    throw;
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (...) {
    deferred_exception = std::current_exception();
    PyErr_SetString(PyExc_BaseException, "the job is ending");
  }
}

void throw_deferred_exception() {
  if (deferred_exception) [[unlikely]]
    std::rethrow_exception(std::exchange(deferred_exception, nullptr));
}

}  // namespace faro::python
