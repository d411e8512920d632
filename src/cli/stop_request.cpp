#include "cli/stop_request.hpp"

#include <cstring>

namespace faro {
namespace {

volatile std::sig_atomic_t received_signal = 0;

}  // namespace

StopRequest::StopRequest(bool has_checkpoint, std::optional<double> time_limit)
    : has_checkpoint_(has_checkpoint), time_limit_(time_limit) {
  received_signal = 0;
  if (!has_checkpoint_) return;
  struct sigaction action {};
  action.sa_handler = [](int signal) { received_signal = signal; };
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < stop_signals.size(); ++i)
    sigaction(stop_signals[i], &action, &previous_actions_[i]);
}

StopRequest::~StopRequest() {
  if (!has_checkpoint_) return;
  for (std::size_t i = 0; i < stop_signals.size(); ++i)
    sigaction(stop_signals[i], &previous_actions_[i], nullptr);
}

std::optional<std::string> StopRequest::get_reason() const {
  if (received_signal != 0) return std::string("a signal (") + strsignal(received_signal) + ")";
  if (time_limit_ && is_time_limit_enabled_ && get_seconds_since(start_time_) >= *time_limit_)
    return "the time limit";
  return std::nullopt;
}

}  // namespace faro
