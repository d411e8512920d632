// Each function adds one part of faro._native, whose types are in _native.pyi.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace faro::python {

void bind_jobs(pybind11::module_& native);
void bind_columns(pybind11::module_& native);
void bind_arrow_export(pybind11::module_& native);
void bind_sessions(pybind11::module_& native);

}  // namespace faro::python
