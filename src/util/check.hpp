#pragma once

namespace faro {

/// Throws Error, so that all ranks end with one message.
[[noreturn]] void throw_check_failure(const char* condition, const char* file, int line);

}  // namespace faro

/// Asserts an invariant in every build type. A failure is a bug in Faro, never bad input. Check
/// once per block or task, not once per record.
#define FARO_CHECK(condition)                                                                      \
  (__builtin_expect(!(condition), 0) ? ::faro::throw_check_failure(#condition, __FILE__, __LINE__) \
                                     : static_cast<void>(0))
