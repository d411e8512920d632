#include "io/report_file.hpp"

#include "io/output_layout.hpp"
#include "util/file.hpp"

namespace faro {

nlohmann::json read_report(const std::filesystem::path& directory) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(directory / report_path, error)) return nullptr;
  nlohmann::json report = nlohmann::json::parse(read_file(directory / report_path), nullptr, false);
  const bool is_supported =
      report.contains(report_field::version) && report[report_field::version] <= report_version;
  return is_supported ? report : nullptr;
}

}  // namespace faro
