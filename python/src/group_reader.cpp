#include "group_reader.hpp"

#include "shuffle_writer.hpp"

namespace faro::python {
namespace {

// This type uses the C API, because a pybind11 iterator ends with a C++ exception, which costs
// more than a small group does.
struct ValuesObject {
  PyObject header;
  GroupReader* reader;
};

PyObject* call_reader(PyObject* self, const auto& function) try {
  GroupReader* const reader = reinterpret_cast<ValuesObject*>(self)->reader;
  if (reader == nullptr)
    throw py::value_error("the values of a group are valid only until its reducer finishes");
  throw_deferred_exception();
  return function(*reader).release().ptr();
} catch (...) {
  defer_current_exception();
  return nullptr;
}

PyObject* read_next_value(PyObject* self) {
  return call_reader(self, [](GroupReader& reader) { return reader.read_value(); });
}

PyObject* get_current_key(PyObject* self, void* /*closure*/) {
  return call_reader(self, [](GroupReader& reader) { return decode_key(reader.get_key()); });
}

PyTypeObject* make_values_type() {
  static PyGetSetDef properties[] = {{"key", get_current_key, nullptr, nullptr, nullptr}, {}};
  PyType_Slot slots[] = {{Py_tp_iter, reinterpret_cast<void*>(PyObject_SelfIter)},
                         {Py_tp_iternext, reinterpret_cast<void*>(read_next_value)},
                         {Py_tp_getset, static_cast<void*>(properties)},
                         {}};
  PyType_Spec specification{"faro.Values", sizeof(ValuesObject), 0, Py_TPFLAGS_DEFAULT, slots};
  return reinterpret_cast<PyTypeObject*>(
      steal_result(PyType_FromSpec(&specification)).release().ptr());
}

}  // namespace

GroupReader::GroupReader(const Job& job, const KeyLayout& layout, Task& task, BlockSource& blocks)
    : job_(job), layout_(layout), prefix_size_(task.get_key_prefix_size()), entries_(blocks) {
  read_next_entry();
}

void GroupReader::read_next_entry() {
  has_entry_ = entries_.next(entry_);
  is_in_group_ = is_in_group_ && has_entry_ && layout_.get_group(get_entry_key()) == group_.view();
  if (!has_entry_) return;
  record_count_ += entry_.count;
  next_value_ = entry_.values().data();
}

void GroupReader::save_key() {
  key_.clear();
  key_.append(get_entry_key());
}

bool GroupReader::start_next_group() {
  while (is_in_group_) read_next_entry();
  if (!has_entry_) return false;
  save_key();
  group_.clear();
  group_.append(layout_.get_group(get_key()));
  return is_in_group_ = true;
}

py::object GroupReader::read_value() {
  if (!is_in_group_) return {};
  if (next_value_ == entry_.values().data()) save_key();
  if (!job_.has_fold()) {
    const char* cursor = next_value_;  // A failure to unpickle must not move `next_value_`.
    py::object value = decode_value(cursor);
    next_value_ = cursor;
    if (--entry_.count == 0) read_next_entry();
    return value;
  }
  ValueFold fold(job_);
  do {
    const char* cursor = next_value_;
    for (std::uint32_t i = 0; i < entry_.count; ++i) fold.add_value(cursor);
    read_next_entry();
  } while (is_in_group_ && remove_number_types(get_entry_key()) == remove_number_types(get_key()));
  return fold.get_result();
}

ScopedValues::ScopedValues(GroupReader& reader) {
  static PyTypeObject* const type = make_values_type();
  object_ = steal_result(PyType_GenericAlloc(type, 0));
  reinterpret_cast<ValuesObject*>(object_.ptr())->reader = &reader;
}

ScopedValues::~ScopedValues() { reinterpret_cast<ValuesObject*>(object_.ptr())->reader = nullptr; }

}  // namespace faro::python
