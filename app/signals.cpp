#include "app/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace tensorprep {
namespace {

std::atomic<int> received{0};

void end_by(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
  // Linux does not let a container's first process die of its own signal, and a stopped run must not pass for
  // a finished one. This is the status that a shell would report.
  if (::getpid() == 1) std::_Exit(128 + number);
}

/// Only a person's signals count twice. A closing terminal sends SIGHUP twice over, and SIGXCPU comes every
/// second.
void on_signal(int number) {
  int none = 0;
  if (!received.compare_exchange_strong(none, number) && (number == SIGINT || number == SIGTERM))
    end_by(number);
}

}  // namespace

void catch_stop_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU}) {
    // A shell's background job must go on ignoring the terminal's interrupt, and one under nohup its hang-up.
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

int stop_signal() { return received; }

void end_if_stopped() {
  if (received != 0) end_by(received);
}

}  // namespace tensorprep
