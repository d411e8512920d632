#include "comm/mpi_info.hpp"

#include <faro/error.hpp>
#include <faro/text.hpp>

#include <fmt/format.h>
#include <mpi.h>

#include "util/strings.hpp"

namespace faro {

void MpiInfo::check_entries(const Entries& entries) {
  // In Open MPI, `limit` includes the terminating NUL.
  const auto check_length = [](std::string_view role, std::string_view text, std::size_t limit) {
    if (text.empty() || text.size() >= limit)
      throw UsageError(fmt::format("the MPI hint {} {} must have from 1 to {} bytes", role,
                                   quote(text), limit - 1));
  };
  for (const auto& [key, value] : entries) {
    check_length("key", key, MPI_MAX_INFO_KEY);
    check_length("value", value, MPI_MAX_INFO_VAL);
  }
}

MpiInfo::MpiInfo(const Entries& entries) {
  check_entries(entries);
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  for (const auto& [key, value] : entries) MPI_Info_set(info, key.c_str(), value.c_str());
  fortran_handle_ = MPI_Info_c2f(info);
}

MpiInfo::~MpiInfo() {
  MPI_Info info = MPI_Info_f2c(fortran_handle_);
  MPI_Info_free(&info);
}

}  // namespace faro
