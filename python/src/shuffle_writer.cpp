#include "shuffle_writer.hpp"

#include <faro/detail/combine/fold_context.hpp>

#include <fmt/format.h>

namespace faro::python {
namespace {

/// A Writable whose encoding starts with a ValueTag.
template <ValueTag Tag, class T>
struct Tagged {
  T value{};

  void serialize(auto& ar, unsigned /*version*/) {
    auto tag = static_cast<std::uint8_t>(Tag);
    ar& tag& value;
  }
};

/// An Int128 with the alignment of a table's slot.
struct WideInteger {
  std::uint64_t low = 0;
  std::int64_t high = 0;

  void serialize(auto& ar, unsigned /*version*/) { ar& low& high; }
};

/// As with faro::Archived, an aggregator copies and measures it by serialising it.
class ArchivedObject {
 public:
  using ArchivedType = ArchivedObject;
  py::object object;

  explicit ArchivedObject(py::handle value) : object(py::reinterpret_borrow<py::object>(value)) {}
  ArchivedObject() = default;

  static std::string_view save(const ArchivedObject& archived) {
    thread_local Buffer bytes;
    bytes.clear();
    encode_value(bytes, archived.object);
    return bytes.view();
  }
  void load(std::string_view bytes) {
    const char* cursor = bytes.data();
    object = decode_value(cursor);
  }
};

struct IntegerSumJob {
  using Item = std::int64_t;
  using Value = Tagged<ValueTag::integer_sum, WideInteger>;

  static void combine(Value& sum, Item term) {
    const bool carries =
        __builtin_add_overflow(sum.value.low, static_cast<std::uint64_t>(term), &sum.value.low);
    sum.value.high += (term >> 63) + std::int64_t{carries};
  }
};

struct FloatSumJob {
  using Item = double;
  using Value = Tagged<ValueTag::float_sum, ExactSum>;

  static void combine(Value& sum, Item term) { sum.value += term; }
};

struct FunctionFoldJob {
  using Value = Tagged<ValueTag::length_prefixed, ArchivedObject>;
  py::handle function;

  void combine(Value& accumulator, const Value& item) const {
    accumulator.value.object = apply_fold(function, accumulator.value.object, item.value.object);
  }

  static py::object apply_fold(py::handle fold, py::handle accumulator, py::handle item) {
    py::object result = steal_result(
        PyObject_CallFunctionObjArgs(fold.ptr(), accumulator.ptr(), item.ptr(), nullptr));
    if (result.is_none() && !accumulator.is_none())
      throw py::type_error("combine returned None; it must return the combined value");
    return result;
  }
};

/// The aggregator of one job, which is created for its first item.
template <class FoldJob>
class LazyAggregator {
 public:
  LazyAggregator(FoldJob job, Task& task, std::size_t memory)
      : job_(job), task_(task), memory_(memory) {}

  void add(std::string_view key, const auto& item) {
    if (!aggregator_) [[unlikely]]
      aggregator_.emplace(job_, task_, memory_);
    aggregator_->add(key, item);
  }
  void drain() {
    if (aggregator_) aggregator_->drain();
  }

 private:
  FoldJob job_;
  Task& task_;
  std::size_t memory_;
  std::optional<detail::Aggregator<FoldJob>> aggregator_;
};

class ShuffleWriter : public PairWriter {
 public:
  ShuffleWriter(const Job& job, Task& task, Sink& sink)
      : keys_(job.key_layout), layout_(job.key_layout), task_(task), sink_(sink) {}

  void write(py::handle key, py::handle value) override { write_entry(keys_.encode(key), value); }

 protected:
  void write_entry(std::string_view key, py::handle value) {
    const auto append_key = [&](Buffer& out) {
      detail::append_hash_partition<IntegerSumJob>(out, task_,
                                                   [&] { return layout_.get_group(key); });
      out.append(key);
    };
    detail::write_entry(sink_, append_key, [&](Buffer& out) { encode_value(out, value); });
  }

  /// An aggregator hashes the whole key, which may differ within a group.
  bool can_aggregate(std::string_view key) const {
    return task_.partitioner != detail::Partitioner::hash ||
           layout_.get_group(key).size() == key.size();
  }

  KeyEncoder keys_;

 private:
  const KeyLayout& layout_;
  Task& task_;
  Sink& sink_;
};

/// Numbers of other types, such as Decimal or a NumPy array, are added by the reducer.
class SumWriter final : public ShuffleWriter {
 public:
  SumWriter(const Job& job, Task& task)
      : ShuffleWriter(job, task, task.get_output()),
        integers_({}, task, task.combine_memory_bytes / 2),
        floats_({}, task, task.combine_memory_bytes / 2) {}

  void write(py::handle key, py::handle value) override {
    const std::string_view key_bytes = keys_.encode(key);
    std::int64_t integer = 0;
    if (PyLong_Check(value.ptr()) && get_int64(value, integer) && can_aggregate(key_bytes))
        [[likely]]
      return integers_.add(key_bytes, integer);
    add_other_number(key_bytes, value);
  }

  void finish() override {
    integers_.drain();
    floats_.drain();
  }

 private:
  void add_other_number(std::string_view key, py::handle value) {
    if (PyNumber_Check(value.ptr()) == 0) {
      throw py::type_error(
          fmt::format("combine=\"sum\" requires numbers, not a {}", get_type_name(value)));
    }
    const bool is_array = PySequence_Check(value.ptr()) != 0;
    const auto number =
        is_array ? py::reinterpret_borrow<py::object>(value) : convert_to_builtin(value);
    if (!can_aggregate(key)) return write_entry(key, number);
    if (PyFloat_Check(number.ptr())) return floats_.add(key, PyFloat_AS_DOUBLE(number.ptr()));
    if (std::int64_t integer = 0; PyLong_Check(number.ptr()) && get_int64(number, integer))
      return integers_.add(key, integer);
    write_entry(key, number);
  }

  LazyAggregator<IntegerSumJob> integers_;
  LazyAggregator<FloatSumJob> floats_;
};

class FoldWriter final : public ShuffleWriter {
 public:
  FoldWriter(const Job& job, Task& task)
      : ShuffleWriter(job, task, task.get_output()),
        aggregator_({job.combine}, task, task.combine_memory_bytes / object_expansion_factor) {}

  void write(py::handle key, py::handle value) override {
    const std::string_view key_bytes = keys_.encode(key);
    if (!can_aggregate(key_bytes)) return write_entry(key_bytes, value);
    aggregator_.add(key_bytes, FunctionFoldJob::Value{ArchivedObject(value)});
  }
  void finish() override { aggregator_.drain(); }

 private:
  /// A Python set of ints takes about this many times the memory that the aggregator assumes.
  static constexpr std::size_t object_expansion_factor = 4;

  LazyAggregator<FunctionFoldJob> aggregator_;
};

template <class T>
T read_writable(const char*& cursor) {
  return detail::DecodeBuffer<T>().read_value(cursor);
}

}  // namespace

std::unique_ptr<PairWriter> make_mapper_writer(const Job& job, Task& task) {
  if (job.combiner == Combiner::sum) return std::make_unique<SumWriter>(job, task);
  if (job.has_fold()) return std::make_unique<FoldWriter>(job, task);
  return make_shuffle_writer(job, task, task.get_output());
}

std::unique_ptr<PairWriter> make_shuffle_writer(const Job& job, Task& task, Sink& sink) {
  return std::make_unique<ShuffleWriter>(job, task, sink);
}

void ValueFold::add_value(const char*& cursor) {
  const auto tag = static_cast<ValueTag>(*cursor);
  const bool is_sum = job_.combiner == Combiner::sum;
  if (tag == ValueTag::integer_sum) {
    const WideInteger sum = read_writable<IntegerSumJob::Value>(cursor).value;
    integer_sum_ = integer_sum_.value_or(0) + (Int128{sum.high} << 64) + sum.low;
  } else if (tag == ValueTag::float_sum || (is_sum && tag == ValueTag::floating_point)) {
    if (!float_sum_) float_sum_.emplace();
    *float_sum_ += tag == ValueTag::float_sum ? read_writable<FloatSumJob::Value>(cursor).value
                                              : ExactSum(read_writable<double>(++cursor));
  } else if (py::object value = decode_value(cursor); accumulator_) {
    accumulator_ = is_sum ? accumulator_ + value
                          : FunctionFoldJob::apply_fold(job_.combine, accumulator_, value);
  } else {
    accumulator_ = is_sum ? py::int_(0) + value : std::move(value);
  }
}

py::object ValueFold::get_result() const {
  py::object sum;
  if (float_sum_) {
    ExactSum total = *float_sum_;
    for (Int128 remainder = integer_sum_.value_or(0); remainder != 0;) {
      total += static_cast<double>(remainder);
      remainder -= static_cast<Int128>(static_cast<double>(remainder));
    }
    sum = py::float_(total.value());
  } else if (integer_sum_) {
    sum = make_integer(*integer_sum_);
  }
  if (sum && accumulator_) return sum + accumulator_;
  return sum ? sum : accumulator_;
}

}  // namespace faro::python
