#pragma once

#include <set>

#include "cli/options.hpp"

namespace faro {

/// Finds the options on the command line that have no effect on the job.
class OptionUsage {
 public:
  explicit OptionUsage(const Options& options);

  /// Marks the options that a stage uses. The stage that writes the part files is normally the
  /// last, so it throws UsageError before that one starts if an option is still unused.
  void add_stage(const detail::Stage& stage);

  /// Throws UsageError if an option is unused after the last stage.
  void check_finished_job(const std::set<std::string>& merged_formats) const;

 private:
  void check_stage_options() const;

  const Options& options_;
  std::map<std::string, std::string> unused_options_;  // The reason, by the option's name.
};

}  // namespace faro
