#pragma once

#include <string_view>

/// Passes `input` to one of Faro's own parsers, selected by the first byte. A faro::Error is
/// accepted; a crash, a hang, or a result or error that depends on the split size is a bug.
void exercise_parsers(std::string_view input);
