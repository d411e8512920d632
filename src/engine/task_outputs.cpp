#include "engine/task_outputs.hpp"

#include <algorithm>

#include "io/file_sink.hpp"
#include "io/output_layout.hpp"
#include "io/output_name.hpp"

namespace faro {

std::size_t TaskOutputs::get_buffer_limit() const {
  return buffer_bytes_ / std::bit_ceil(writers_.size());
}

std::size_t TaskOutputs::get_flush_threshold() const {
  constexpr std::size_t min_threshold = 128;
  constexpr std::size_t max_threshold = 256 << 10;
  // A buffer may grow to twice the threshold, and a table part also buffers its columns.
  return std::clamp(get_buffer_limit() / 4, min_threshold, max_threshold);
}

void TaskOutputs::check_has_directory() const {
  if (settings_.directory.empty())
    throw UsageError("the output directory is missing: " + config_.names.output_directory);
}

WriterSettings TaskOutputs::make_settings(std::string output_name, std::string file_name) const {
  constexpr std::size_t max_open_files = 32;
  WriterSettings settings = settings_;
  settings.output_name = std::move(output_name);
  settings.file_name = std::move(file_name);
  settings.keep_open = writers_.size() < max_open_files;
  return settings;
}

Sink& TaskOutputs::add_writer(Writer writer) {
  const std::size_t previous_limit = get_buffer_limit();
  OutputSink& sink = *writers_.emplace_back(std::move(writer)).sink;
  const std::size_t threshold = get_flush_threshold();
  sink.flush_threshold = threshold;
  sink.buffer_limit = get_buffer_limit();
  if (sink.buffer_limit == previous_limit) return sink;
  for (const Writer& other : writers_) {
    other.sink->buffer_limit = sink.buffer_limit;
    other.sink->flush_threshold = threshold;
    if (other.sink->bytes.capacity() > 2 * threshold) other.sink->shrink();
  }
  return sink;
}

Sink& TaskOutputs::open_part(const std::string& file_name, const RecordType& type,
                             std::string_view layout, bool is_lazy) {
  WriterSettings settings = make_settings(std::string(default_output_name), file_name);
  settings.layout = layout;
  const OutputFormat& format = find_format(config_.formats, config_.format);
  if (format.needs_directory()) check_has_directory();
  return add_writer({format.open_writer(std::move(settings), type, store_), config_.format,
                     is_lazy && !format.merges_parts()});
}

const TaskOutputs::NamedOutputEntry& TaskOutputs::add_named_output(std::string_view name,
                                                                   const RecordType& type,
                                                                   std::string_view format_name) {
  check_has_directory();
  const std::string path = escape_output_name(name);
  Sink& sink = add_writer({find_format(config_.formats, format_name)
                               .open_writer(make_settings(path, path + suffix_), type, store_),
                           std::string(format_name), !type.grid});
  return named_outputs_.emplace(name, NamedOutputEntry{&sink, &type, std::string(format_name)})
      .first->second;
}

Sink& TaskOutputs::get_named_output(std::string_view name, const RecordType& type,
                                    std::optional<Format> format) {
  const std::string_view format_name = format ? format->name : config_.format;
  const auto found = named_outputs_.find(name);
  const NamedOutputEntry& output =
      found != named_outputs_.end() ? found->second : add_named_output(name, type, format_name);
  if (output.type != &type || output.format != format_name)
    throw Error("the named output " + quote(name) + " is written with different types or formats");
  return *output.sink;
}

detail::GridOutput TaskOutputs::get_grid_output(std::string_view name, const Schema& element,
                                                const GridIndex& shape,
                                                std::string_view fill_value) {
  const auto found = named_outputs_.find(name);
  if (found == named_outputs_.end()) {
    const RecordType& type = *grid_types_.emplace_back(std::make_unique<RecordType>(
        RecordType{detail::make_schema<std::uint64_t>(), element, TextForm::lines,
                   detail::make_grid_type(name, shape, fill_value)}));
    return {*add_named_output(name, type, Format::hdf5.name).sink, *type.grid};
  }
  const RecordType& type = *found->second.type;
  const auto is_same_size = [](auto a, auto b) { return std::cmp_equal(a, b); };
  if (!type.grid || type.value.kind != element.kind || type.grid->fill_value != fill_value ||
      !std::ranges::equal(type.grid->shape, shape.get_values(), is_same_size)) {
    throw Error("the grid " + quote(name) +
                " is written with different types, shapes or fill values");
  }
  return {*found->second.sink, *type.grid};
}

void TaskOutputs::set_attribute(detail::OutputAttribute attribute) {
  // A job may set the same attribute for each record.
  if (std::find(attributes_.rbegin(), attributes_.rend(), attribute) != attributes_.rend()) return;
  constexpr std::size_t max_attribute_count = 10'000;
  if (attributes_.size() == max_attribute_count)
    throw Error("a task sets more than " + std::to_string(max_attribute_count) + " attributes");
  attributes_.push_back(std::move(attribute));
}

Sink& TaskOutputs::open_log(const std::string& name) {
  return add_writer(
      {std::make_unique<FileSink>(make_settings("", std::string(logs_name) + '/' + name + suffix_),
                                  Sink::Encoding::text),
       "", true});
}

Outputs TaskOutputs::finish() {
  Outputs outputs;
  outputs.attributes = std::move(attributes_);
  for (Writer& writer : writers_) {
    const std::size_t first_table = outputs.tables.size();
    if (!writer.is_lazy || writer.sink->record_count > 0) writer.sink->finish(outputs);
    writer.sink.reset();
    for (TablePart& part : std::span(outputs.tables).subspan(first_table))
      part.format = writer.format;
  }
  return outputs;
}

}  // namespace faro
