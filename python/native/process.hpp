#pragma once

// Living inside Python: its lock, its signals and its forks.

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <thread>

namespace tensorprep::python {

/// Owns a value, but leaves it alone in a forked child. Its threads do not exist there, and CUDA must not be
/// called.
template <class Value>
class OfThisProcess {
 public:
  template <class... Arguments>
  explicit OfThisProcess(Arguments&&... arguments)
      : value_(std::make_unique<Value>(std::forward<Arguments>(arguments)...)) {}
  ~OfThisProcess() {
    if (!is_usable()) std::ignore = value_.release();
  }
  OfThisProcess(const OfThisProcess&) = delete;
  OfThisProcess& operator=(const OfThisProcess&) = delete;

  [[nodiscard]] bool is_usable() const { return process_ == ::getpid(); }
  Value& operator*() const { return *value_; }

 private:
  std::unique_ptr<Value> value_;
  pid_t process_ = ::getpid();
};

/// Runs work without the GIL, and lets a signal such as Ctrl-C end it.
class Interruptible {
 public:
  /// `work` should return or throw soon after `should_stop` says so. What a signal's handler
  /// has raised is then raised here.
  void run(const std::function<void()>& work);

  /// It is safe on any thread. On the one that called `run`, it runs Python's signal handlers now and then.
  bool should_stop();

  /// Stops this work and all that follows. It is safe on any thread.
  void cancel() { is_cancelled_ = true; }

 private:
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<bool> was_signalled_ = false;
  std::thread::id caller_;
  PyThreadState* python_thread_ = nullptr;
  std::chrono::steady_clock::time_point next_check_;
  std::exception_ptr raised_;
};

/// Makes `os.fork`, and the end of the process, wait for work that other threads have in hand.
void watch_forks_and_exit();

}  // namespace tensorprep::python
