// The job that runs a Streaming command's scripts.
#pragma once

#include <faro/faro.hpp>

#include "aggregate.hpp"
#include "reader.hpp"
#include "script.hpp"
#include "variables.hpp"

namespace streaming {

/// For an output separator other than the tab.
struct SeparatedLineWriter {
  static inline std::string separator;

  static void write(faro::Printer& out, std::string_view key, std::string_view value) {
    out << key << separator << value << '\n';
  }
};

using KeyAndValue = std::pair<std::string_view, std::string_view>;

inline KeyAndValue split_line(std::string_view line, std::string_view separator,
                              std::size_t key_field_count = 1) {
  for (std::size_t start = 0;;) {
    const std::size_t separator_position =
        separator.size() == 1 ? line.find(separator.front(), start) : line.find(separator, start);
    if (separator_position == std::string_view::npos) return {line, ""};
    start = separator_position + separator.size();
    if (--key_field_count == 0) return {line.substr(0, separator_position), line.substr(start)};
  }
}

template <class Writer, bool MapOnly>
class Mapper {
 public:
  using Key = faro::Text;
  using Value = faro::Text;
  using Output = Writer;
  static constexpr bool map_only = MapOnly;
  static constexpr bool old_api_names = true;
  SplitLineReader input;
  bool lazy_output;

  explicit Mapper(const Settings& settings)
      : input{&settings}, lazy_output(settings.lazy_output), settings_(settings) {}

  void map(const faro::Line& line, const faro::Split* new_split, auto& out) {
    const bool has_script = !settings_.mapper.empty();
    if (new_split != nullptr) start_split(*new_split, out);
    if (has_script && !settings_.writes_input_key && !settings_.input_key_separator)
      return script_->write_line(line.text);

    const std::string offset = std::to_string(line.offset);
    const auto [key, value] = settings_.input_key_separator
                                  ? split_line(line.text, {&*settings_.input_key_separator, 1})
                                  : KeyAndValue(offset, line.text);
    if (!has_script) return emit_record(key, value, out);
    if (!settings_.writes_input_key) return script_->write_line(value);
    script_->write_line(key, std::string_view(settings_.map_protocol.input_separator), value);
  }

  void map_cleanup(auto& /*out*/) { finish_script(); }

 protected:
  /// With a comparator, the shuffle key is the encoded key, and the original key is prepended to
  /// the value. An LF separates them, because neither can contain one.
  void emit_record(std::string_view key, std::string_view value, auto& out) {
    if (MapOnly || !settings_.sort_fields) return out.write(key, value);
    settings_.sort_fields->encode_key(key, encoded_key_);
    // Different keys that compare equal would otherwise interleave, and be aggregated in parts.
    if (settings_.aggregate) encoded_key_.add(key);
    out.write(encoded_key_.bytes(), joined_record_.assign(key).append("\n").append(value));
  }

  KeyAndValue decode_record(std::string_view key, std::string_view value) const {
    return settings_.sort_fields ? split_line(value, "\n") : KeyAndValue(key, value);
  }

  /// `on_record(key, value)` receives each record that the script prints.
  void start_script(const std::string& role, const std::vector<std::string>& command,
                    const Protocol& protocol, Environment variables, auto& out, auto on_record) {
    finish_script();
    const auto on_lines = [&protocol, on_record](faro::detail::LineSplitter& lines) {
      while (lines.has_line()) {
        const auto [key, value] =
            split_line(lines.read_line(), protocol.output_separator, protocol.key_field_count);
        on_record(key, value);
      }
    };
    const bool is_map = role != "reducer";
    variables.merge(make_task_variables(is_map, out.task(), out.partitions()));
    script_ = std::make_shared<Script>(
        role, is_map ? *split_name_ : "partition " + std::to_string(out.task()), command, settings_,
        std::move(variables),
        Script::Context{
            on_lines,
            [&out](std::string_view name, std::int64_t amount) { out.counter(name) += amount; },
            [&out] { out.poll(); }, out.record_limit()});
  }

  void finish_script() {
    if (script_) std::exchange(script_, nullptr)->finish();
  }

  const Settings& settings_;
  std::shared_ptr<Script> script_;  // Null except in a task's copy of the job.

 private:
  void start_split(const faro::Split& split, auto& out) {
    *split_name_ = describe_split(split);
    if (settings_.mapper.empty()) return;
    start_script("mapper", settings_.mapper, settings_.map_protocol, make_split_variables(split),
                 out, [this, &out](std::string_view key, std::string_view value) {
                   emit_record(key, value, out);
                 });
  }

  // Shared, because the combiner runs in another copy of the job than the mapper.
  std::shared_ptr<std::string> split_name_ = std::make_shared<std::string>();
  faro::KeyBuilder encoded_key_;
  std::string joined_record_;
};

template <class Writer>
class Job : public Mapper<Writer, false> {
  using Mapper<Writer, false>::script_;
  using Mapper<Writer, false>::settings_;

 public:
  bool use_combiner;

  explicit Job(const Settings& settings)
      : Mapper<Writer, false>(settings),
        use_combiner(settings.aggregate || !settings.combiner.empty()) {}

  int partition(std::string_view key, std::string_view value, int partition_count) const {
    const std::string_view original_key = this->decode_record(key, value).first;
    if (!settings_.partition_fields) return faro::hash_partition(original_key, partition_count);
    return faro::partition_of_hash(settings_.partition_fields->compute_hash(original_key),
                                   partition_count);
  }

  void combine(std::string_view key, auto values, auto& out) {
    if (settings_.combiner.empty()) {
      const std::string original_key(this->decode_record(key, values.front()).first);
      for (const std::string& value :
           aggregate_values(original_key, values).format_partial_values())
        this->emit_record(original_key, value, out);
      return;
    }
    if (!script_) {
      this->start_script("combiner", settings_.combiner, settings_.reduce_protocol, {}, out,
                         [this, &out](std::string_view new_key, std::string_view value) {
                           this->emit_record(new_key, value, out);
                         });
    }
    write_to_script(key, values);
  }

  void combine_cleanup(auto& /*out*/) { this->finish_script(); }

  void reduce(std::string_view key, auto values, auto& out) {
    const auto write_record = [&out](std::string_view original_key, std::string_view value) {
      out.write(original_key, value);
    };
    if (settings_.aggregate) {
      const std::string original_key(this->decode_record(key, values.front()).first);
      const Aggregator aggregator = aggregate_values(original_key, values);
      out.write(aggregator.get_id(), aggregator.format_result());
    } else if (settings_.reducer.empty()) {
      for (const std::string_view value : values)
        std::apply(write_record, this->decode_record(key, value));
    } else {
      if (!script_)
        this->start_script("reducer", settings_.reducer, settings_.reduce_protocol, {}, out,
                           write_record);
      write_to_script(key, values);
    }
  }

  void reduce_cleanup(auto& /*out*/) { this->finish_script(); }

 private:
  void write_to_script(std::string_view key, auto values) {
    const std::string_view separator = settings_.reduce_protocol.input_separator;
    for (const std::string_view shuffled_value : values) {
      const auto [original_key, value] = this->decode_record(key, shuffled_value);
      script_->write_line(original_key, separator, value);
    }
  }

  Aggregator aggregate_values(std::string_view original_key, auto values) const {
    Aggregator aggregator(original_key);
    for (const std::string_view value : values)
      aggregator.add_value(this->decode_record(original_key, value).second);
    return aggregator;
  }
};

}  // namespace streaming
