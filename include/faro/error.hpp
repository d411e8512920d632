#pragma once

#include <stdexcept>

namespace faro {

/// Ends the job with this message and exit status 1.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An invalid command line: exit status 2.
struct UsageError : Error {
  using Error::Error;
};

/// Thrown by a mapper that cannot use its record, before it has written anything for it. Faro
/// adds the file and position, and applies --skip-bad-records.
struct BadRecord : Error {
  using Error::Error;
};

}  // namespace faro
