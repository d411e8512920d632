// Writes typed records to an output.
#pragma once

#include <faro/detail/job/job_traits.hpp>
#include <faro/detail/job/task.hpp>

namespace faro::detail {

template <class Key, class Value, class Output>
const RecordType& get_record_type() {
  static const RecordType type = [] {
    RecordType record_type{make_schema<Key>(), make_schema<Value>(), TextForm::custom};
    const bool is_default = !record_type.key.has_custom_text && !record_type.value.has_custom_text;
    if (std::same_as<Output, TextLines> && is_default) record_type.text_form = TextForm::lines;
    if (std::same_as<Output, RawBytes>) record_type.text_form = TextForm::raw;
    return record_type;
  }();
  return type;
}

/// The stream to which the callback of `write_long` prints its text value.
class ValueStream {
 public:
  template <class T>
  ValueStream& operator<<(const T& chunk) {
    Printer(pending_) << chunk;
    if (pending_.size() >= flush_threshold_) [[unlikely]]
      flush_chunk();
    return *this;
  }

 protected:
  ValueStream(Buffer& pending, std::size_t flush_threshold)
      : pending_(pending), flush_threshold_(flush_threshold) {}
  ~ValueStream() = default;
  virtual void flush_chunk() = 0;

 private:
  Buffer& pending_;
  std::size_t flush_threshold_;
};

/// Calls `fill` with a ValueStream that appends to `pending`, and calls `on_flush` whenever
/// `pending` reaches `flush_threshold` bytes.
template <class Fill, class OnFlush>
void stream_long_value(Buffer& pending, std::size_t flush_threshold, Fill& fill, OnFlush on_flush) {
  struct CallbackStream final : ValueStream {
    OnFlush& callback;
    CallbackStream(Buffer& buffer, std::size_t limit, OnFlush& flush_callback)
        : ValueStream(buffer, limit), callback(flush_callback) {}
    void flush_chunk() override { callback(); }
  } text(pending, flush_threshold, on_flush);
  fill(static_cast<ValueStream&>(text));
}

/// Buffers a complete text value, for an output that cannot accept it in chunks.
template <class Fill>
std::string_view buffer_long_value(Task& task, Fill& fill) {
  task.value_buffer.clear();
  stream_long_value(task.value_buffer, task.record_limit, fill,
                    [&] { throw_record_too_large(task.record_limit); });
  return task.value_buffer.view();
}

/// A fast filter for a padded text: false only if no byte is below 0x0E.
inline bool may_contain_line_end(std::string_view text) {
  constexpr std::uint64_t byte_lsb_mask = 0x0101010101010101;
  const auto find_low_bytes = [&](std::size_t offset) {
    const auto word = load<std::uint64_t>(text.data() + offset);
    return (word - byte_lsb_mask * ('\r' + 1)) & ~word & byte_lsb_mask << 7;
  };
  const std::size_t tail_offset = text.size() / 8 * 8;
  std::uint64_t low_byte_mask =
      find_low_bytes(tail_offset) & ((std::uint64_t{1} << text.size() % 8 * 8) - 1);
  for (std::size_t offset = 0; offset < tail_offset; offset += 8)
    low_byte_mask |= find_low_bytes(offset);
  return low_byte_mask != 0;
}

/// Throws Error if the text of a key has a line break.
void check_single_line_key(std::string_view key);

/// Writes to a file of any format.
template <class Key, class Value, class Output>
class FileWriter {
 public:
  FileWriter(Task& task, Sink& sink) : task_(task), sink_(sink) {}

  template <class SourceKey, class SourceValue = NullWritable>
  void write(const SourceKey& key, const SourceValue& value = null) try {
    if constexpr (check_record<Key, Value, SourceKey, SourceValue>()) {
      if (sink_.encoding == Sink::Encoding::text) {
        write_text(key, value);
      } else {
        encode_row(key, value);
      }
      sink_.end_record();
    }
  } catch (const BadRecord& error) {
    throw_unskippable(error);
  }

  /// Writes a Text value of any length, which `fill(text)` prints with `text << chunk`.
  template <class SourceKey, class Fill>
  void write_long(const SourceKey& key, Fill fill) try {
    static_assert(std::same_as<Value, Text>, "faro: write_long needs Text as the output's value");
    if (sink_.encoding == Sink::Encoding::text && std::same_as<Output, TextLines>) {
      if constexpr (!Null<Key>) write_key_field(key);
      stream_long_value(sink_.bytes, sink_.flush_threshold, fill, [&] { sink_.flush(); });
      sink_.bytes.push_back('\n');
      sink_.end_record();
    } else if (sink_.can_extend_rows()) {
      write_extended_row(key, fill);
    } else {
      write(key, buffer_long_value(task_, fill));
    }
  } catch (const BadRecord& error) {
    throw_unskippable(error);
  }

 private:
  /// A line break in a key would attach the value to another key when the file is read.
  template <class SourceKey>
  void write_key_field(const SourceKey& key) {
    Buffer& out = sink_.bytes;
    const std::size_t start = out.size();
    Printer(out) << convert_to_argument<Key>(key);
    const std::string_view text(out.data() + start, out.size() - start);
    if (may_contain_line_end(text)) [[unlikely]]
      check_single_line_key(text);
    out.push_back('\t');
  }

  template <class SourceKey, class SourceValue>
  void write_text(const SourceKey& key, const SourceValue& value) {
    if constexpr (std::same_as<Output, TextLines> && !Null<Key> && !Null<Value>) {
      write_key_field(key);
      Printer(sink_.bytes) << convert_to_argument<Value>(value) << '\n';
    } else {
      print_line(sink_.bytes, key, value);
    }
  }

  template <class SourceKey, class SourceValue>
  static void print_line(Buffer& out, const SourceKey& key, const SourceValue& value) {
    Printer printer(out);
    Output::write(printer, convert_to_argument<Key>(key), convert_to_argument<Value>(value));
  }

  template <class SourceKey, class SourceValue>
  void encode_row(const SourceKey& key, const SourceValue& value) {
    encode<Key, Form::row>(sink_.bytes, key);
    encode<Value, Form::row>(sink_.bytes, value);
    if (get_record_type<Key, Value, Output>().text_form == TextForm::custom) {
      Buffer line;
      print_line(line, key, value);
      encode<Text, Form::compact>(sink_.bytes, line.view());
    }
  }

  template <class SourceKey, class Fill>
  void write_extended_row(const SourceKey& key, Fill& fill) {
    constexpr std::size_t chunk_size = 1 << 16;
    bool is_row_started = false;
    const auto flush_chunk = [&] {
      if (is_row_started) sink_.extend_last_row(task_.value_buffer.view());
      if (!std::exchange(is_row_started, true)) write(key, task_.value_buffer.view());
      task_.value_buffer.clear();
    };
    task_.value_buffer.clear();
    stream_long_value(task_.value_buffer, chunk_size, fill, flush_chunk);
    flush_chunk();
  }

  Task& task_;
  Sink& sink_;
};

/// Writes to a dataset, for a later stage.
template <class Key, class Value>
class DatasetWriter {
 public:
  DatasetWriter(Task& task, Sink& sink) : task_(task), sink_(sink) {}

  template <class SourceKey, class SourceValue = NullWritable>
  void write(const SourceKey& key, const SourceValue& value = null) try {
    if constexpr (check_record<Key, Value, SourceKey, SourceValue>()) {
      const auto append_key = [&](Buffer& out) {
        const std::size_t start = out.size();
        encode_key<Key, Form::ordered>(out, key);
        task_.preserves_keys = task_.preserves_keys && task_.current_key.data() != nullptr &&
                               equal_padded(out.view().substr(start), task_.current_key);
      };
      write_entry(sink_, append_key,
                  [&](Buffer& out) { encode<Value, Form::compact>(out, value); });
    }
  } catch (const BadRecord& error) {
    throw_unskippable(error);
  }

  /// Writes a shuffled entry that has one value, and this dataset's types.
  void copy_entry(const Entry& entry) {
    sink_.bytes.append(entry.bytes());
    sink_.end_record();
  }

  template <class SourceKey, class Fill>
  void write_long(const SourceKey& key, Fill fill) {
    write(key, buffer_long_value(task_, fill));
  }

 private:
  Task& task_;
  Sink& sink_;
};

}  // namespace faro::detail
