#include "host/signals.hpp"

#include <atomic>
#include <csignal>

#include "core/failure.hpp"

namespace kinfill::host {
namespace {

std::atomic<bool> stop_requested = false;
static_assert(std::atomic<bool>::is_always_lock_free);

void handle(int number, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

}  // namespace

void catch_signals() {
  const auto request_stop = [](int /*number*/) { stop_requested = true; };
  for (const int number : {SIGUSR1, SIGTERM, SIGINT}) handle(number, request_stop);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) handle(SIGHUP, request_stop);  // Unless under nohup.
  for (const int number : {SIGXFSZ, SIGPIPE}) handle(number, SIG_IGN);
}

void obey_stop_request() {
  if (stop_requested) throw Stopped("stopped by a signal");
}

}  // namespace kinfill::host
