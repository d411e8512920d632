// Exports columns through Arrow's C data interface, in the capsules of its Python protocol. The
// layout of the three structs is that interface's ABI.
#include <fmt/format.h>

#include "bindings.hpp"
#include "columns.hpp"

namespace faro::python {
namespace {

struct ArrowSchema {
  const char *format, *name, *metadata;
  std::int64_t flags, child_count;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, buffer_count, child_count;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowStream {
  int (*get_schema)(ArrowStream*, ArrowSchema*);
  int (*get_next)(ArrowStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowStream*);
  void (*release)(ArrowStream*);
  void* private_data;
};

/// A consumer that moves a struct clears its `release`.
void release_unless_moved(auto& exported) {
  if (exported.release != nullptr) exported.release(&exported);
}

template <class State>
void release_state(auto* exported) {
  delete static_cast<State*>(exported->private_data);
  exported->release = nullptr;
}

/// The memory that an exported schema or array refers to.
template <class Struct>
struct ExportState {
  std::vector<Struct> children;
  std::vector<Struct*> child_pointers{};
  std::string format{}, name{};
  std::vector<const void*> buffers{};
  std::vector<std::uint8_t> packed_booleans{};
  std::shared_ptr<const void> owner{};

  explicit ExportState(std::vector<Struct> structs) : children(std::move(structs)) {
    for (Struct& child : children) child_pointers.push_back(&child);
  }
  ExportState(const ExportState&) = delete;
  ~ExportState() {
    for (Struct& child : children) release_unless_moved(child);
  }
};

std::string get_arrow_format(const ColumnType& type) {
  switch (type.id) {
    case TypeId::decimal: return fmt::format("d:{},{}", type.precision, type.scale);
    case TypeId::date: return "tdD";
    case TypeId::timestamp:
      return fmt::format("ts{}:{}", "smun"[type.scale / 3], type.is_utc ? "UTC" : "");
    case TypeId::text: return "u";
    case TypeId::bytes: return "z";
    case TypeId::list: return "+l";
    case TypeId::fixed_list: return fmt::format("+w:{}", type.list_size);
    default: return {"nbcsilCSILfg"[static_cast<std::size_t>(type.id)]};  // In TypeId's order.
  }
}

ArrowSchema make_arrow_schema(std::string format, std::string name,
                              std::vector<ArrowSchema> children) {
  constexpr std::int64_t nullable_flag = 2;
  auto* const state = new ExportState(std::move(children));
  state->format = std::move(format);
  state->name = std::move(name);
  return {state->format.c_str(),
          state->name.c_str(),
          nullptr,
          nullable_flag,
          std::ssize(state->children),
          state->child_pointers.data(),
          nullptr,
          release_state<ExportState<ArrowSchema>>,
          state};
}

ArrowSchema export_type(const ColumnType& type, std::string name) {
  std::vector<ArrowSchema> children;
  if (type.is_list()) children.push_back(export_type(type.children[0], "item"));
  return make_arrow_schema(get_arrow_format(type), std::move(name), std::move(children));
}

ArrowArray make_arrow_array(std::size_t length, std::size_t null_count,
                            ExportState<ArrowArray>* state) {
  return {static_cast<std::int64_t>(length),
          static_cast<std::int64_t>(null_count),
          0,
          std::ssize(state->buffers),
          std::ssize(state->children),
          state->buffers.data(),
          state->child_pointers.data(),
          nullptr,
          release_state<ExportState<ArrowArray>>,
          state};
}

ArrowArray export_column(const Column& column, const ColumnType& type,
                         const std::shared_ptr<const void>& owner) {
  std::vector<ArrowArray> children;
  if (type.is_list())
    children.push_back(export_column(column.children[0], type.children[0], owner));
  auto* const state = new ExportState(std::move(children));
  state->owner = owner;
  if (type.id == TypeId::null) return make_arrow_array(column.size, column.size, state);
  state->buffers.push_back(column.validity);
  if (type.is_string() || type.id == TypeId::list) state->buffers.push_back(column.offsets);
  if (type.id == TypeId::boolean) {
    state->packed_booleans.resize(column.size / 8 + 1);
    for (std::size_t row = 0; row < column.size; ++row)
      state->packed_booleans[row / 8] |= static_cast<std::uint8_t>(column.values[row] << row % 8);
    state->buffers.push_back(state->packed_booleans.data());
  } else if (!type.is_list()) {
    state->buffers.push_back(column.values);
  }
  std::size_t null_count = 0;
  for (std::size_t row = 0; column.validity != nullptr && row < column.size; ++row)
    null_count += std::size_t{column.is_null(row)};
  return make_arrow_array(column.size, null_count, state);
}

template <class Struct>
py::object make_capsule(Struct exported, const char* name) {
  return steal_result(PyCapsule_New(new Struct(exported), name, [](PyObject* capsule) {
    const std::unique_ptr<Struct> owned(
        static_cast<Struct*>(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))));
    release_unless_moved(*owned);
  }));
}

struct ArrowBatch {
  std::vector<std::string> names;
  OwnedColumns columns;
  std::size_t row_count = make_batch_view(columns).row_count;
  bool is_consumed = false;  // As a stream.

  ArrowSchema export_schema() const {
    std::vector<ArrowSchema> fields;
    for (const OwnedColumn& column : columns)
      fields.push_back(export_type(column.type, names[fields.size()]));
    return make_arrow_schema("+s", "", std::move(fields));
  }

  ArrowArray export_array() const {
    std::vector<ArrowArray> arrays;
    for (const OwnedColumn& column : columns)
      arrays.push_back(export_column(column.view, column.type, column.owner));
    auto* const state = new ExportState(std::move(arrays));
    state->buffers = {nullptr};
    return make_arrow_array(row_count, 0, state);
  }

  ArrowStream export_stream() const {
    return {[](ArrowStream* stream, ArrowSchema* out) {
              *out = static_cast<ArrowBatch*>(stream->private_data)->export_schema();
              return 0;
            },
            [](ArrowStream* stream, ArrowArray* out) {
              auto& batch = *static_cast<ArrowBatch*>(stream->private_data);
              *out = std::exchange(batch.is_consumed, true) ? ArrowArray{} : batch.export_array();
              return 0;
            },
            [](ArrowStream* /*stream*/) -> const char* { return nullptr; },
            release_state<ArrowBatch>, new ArrowBatch(*this)};
  }
};

}  // namespace

void bind_arrow_export(py::module_& native) {
  py::class_<ArrowBatch>(native, "ArrowBatch")
      .def(py::init<std::vector<std::string>, OwnedColumns>())
      .def(
          "export_schema",
          [](const ArrowBatch& self) { return make_capsule(self.export_schema(), "arrow_schema"); })
      .def("export_array",
           [](const ArrowBatch& self) { return make_capsule(self.export_array(), "arrow_array"); })
      .def("export_stream", [](const ArrowBatch& self) {
        return make_capsule(self.export_stream(), "arrow_array_stream");
      });
}

}  // namespace faro::python
