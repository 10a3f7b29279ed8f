#include "python/native/process.hpp"

#include <shared_mutex>
#include <utility>

namespace tensorprep::python {
namespace {

namespace nb = nanobind;

constexpr std::chrono::milliseconds kSignalInterval(50);

/// Work shares this, and a fork takes it alone. Otherwise the child could inherit a lock that a thread had
/// taken to load a module or to fill a table, and would wait for it for ever. Such steps come at the start of
/// a call, so the fork does not wait for a long call to end.
std::shared_timed_mutex* fork_gate = nullptr;
constexpr std::chrono::seconds kMaxForkDelay(1);
thread_local bool holds_fork_gate = false;

std::atomic<bool> python_has_ended = false;

/// Once Python is ending, it kills a daemon thread that asks for the GIL, by unwinding its stack. That would
/// abort the process in the first destructor that needs Python. So the thread sleeps instead, as it does from
/// Python 3.14 on.
void take_gil(PyThreadState* thread) try { PyEval_RestoreThread(thread); } catch (...) {
  while (true) ::pause();
}

}  // namespace

void Interruptible::run(const std::function<void()>& work) {
  caller_ = std::this_thread::get_id();
  next_check_ = std::chrono::steady_clock::now() + kSignalInterval;
  was_signalled_ = false;
  std::exception_ptr thrown;
  python_thread_ = PyEval_SaveThread();
  try {
    const std::shared_lock working(*fork_gate);
    work();
  } catch (...) {
    thrown = std::current_exception();
  }
  take_gil(python_thread_);
  if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
  if (thrown) std::rethrow_exception(thrown);
}

bool Interruptible::should_stop() {
  if (std::this_thread::get_id() == caller_ && !was_signalled_ &&
      std::chrono::steady_clock::now() > next_check_) {
    take_gil(python_thread_);
    if (PyErr_CheckSignals() != 0) {
      raised_ = std::make_exception_ptr(nb::python_error());
      was_signalled_ = true;
    }
    PyEval_SaveThread();
    next_check_ = std::chrono::steady_clock::now() + kSignalInterval;
  }
  return was_signalled_ || is_cancelled_ || python_has_ended;
}

void watch_forks_and_exit() {
  fork_gate = new std::shared_timed_mutex;
  // The library's tables are destroyed after this, so a daemon thread's work has to end first.
  Py_AtExit([] {
    python_has_ended = true;
    std::ignore = fork_gate->try_lock_for(kMaxForkDelay);
  });
  const auto before = [] {
    const nb::gil_scoped_release released;
    holds_fork_gate = fork_gate->try_lock_for(kMaxForkDelay);
  };
  const auto after_in_parent = [] {
    if (std::exchange(holds_fork_gate, false)) fork_gate->unlock();
  };
  const auto after_in_child = [] {
    holds_fork_gate = false;
    fork_gate = new std::shared_timed_mutex;
  };
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(before),
      nb::arg("after_in_parent") = nb::cpp_function(after_in_parent),
      nb::arg("after_in_child") = nb::cpp_function(after_in_child));
}

}  // namespace tensorprep::python
