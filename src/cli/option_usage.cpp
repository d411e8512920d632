#include "cli/option_usage.hpp"

#include <fmt/format.h>

namespace faro {
namespace {

struct ReaderOption {
  InputOption option;
  const char* name;
};

constexpr std::array<ReaderOption, 7> reader_options = {
    {{InputOption::encoding, "--encoding"},
     {InputOption::header, "--header"},
     {InputOption::separator, "--separator"},
     {InputOption::quote, "--quote"},
     {InputOption::escape, "--escape"},
     {InputOption::skip_title, "--skip-title"},
     {InputOption::skip_footer, "--skip-footer"}}};

[[noreturn]] void throw_unused_option(std::string_view option, std::string_view reason) {
  throw UsageError(fmt::format("{} has no effect on this job, because {}", option, reason));
}

}  // namespace

OptionUsage::OptionUsage(const Options& options) : options_(options) {
  for (const auto& [option, name] : reader_options) {
    unused_options_[name] = option == InputOption::encoding ? "it does not read text"
                                                            : "it does not read its input as CSV";
  }
  unused_options_["--skip-bad-records"] = "it reads no files";
  unused_options_["--reducers"] = "it has no reduce phase, or sets its own number of reducers";
  unused_options_["--partitioner"] = "its output does not come from a reduce phase";
  if (options.config.output_directory.empty()) {
    for (const char* name : {"--format", "--compress", "--overwrite"})
      unused_options_[name] = "it has no output directory";
    if (options.prints_result) unused_options_.erase("--format");
  }
  std::erase_if(unused_options_,
                [&](const auto& option) { return !options.given_names.contains(option.first); });
}

void OptionUsage::add_stage(const detail::Stage& stage) {
  for (const detail::Stage::Input& input : stage.inputs) {
    if (input.source->can_skip_records()) unused_options_.erase("--skip-bad-records");
    for (const auto& [option, name] : reader_options) {
      if (input.source->uses_option(option)) unused_options_.erase(name);
    }
  }
  if (stage.reduce && !stage.reducer_count) unused_options_.erase("--reducers");
  if (stage.output == nullptr) return;
  if (stage.reduce) unused_options_.erase("--partitioner");
  check_stage_options();
}

void OptionUsage::check_stage_options() const {
  for (const auto& [name, reason] : unused_options_) throw_unused_option(name, reason);
}

// Any named output may choose HDF5, so its options are validated after the job finishes.
void OptionUsage::check_finished_job(const std::set<std::string>& merged_formats) const {
  check_stage_options();
  if (merged_formats.contains(std::string(Format::hdf5.name))) return;
  for (const char* name : {"--hdf5-strings", "--mpi-io-hint"}) {
    if (options_.given_names.contains(name))
      throw_unused_option(name, "it writes no HDF5; add --format hdf5");
  }
}

}  // namespace faro
