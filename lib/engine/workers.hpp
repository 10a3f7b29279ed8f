#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tensorprep {

/// The engine's own threads. They wait for memory and for each other, and they change their current GPU, so
/// they cannot be borrowed from a pool that the rest of the process shares. They start when they are first
/// needed.
class Workers {
 public:
  /// With `may_borrow_caller`, work for one thread runs on the caller's, which spares a short run the start
  /// of one. `while_waiting`, which may be empty, is called now and then on the thread that waits.
  Workers(int max_threads, bool may_borrow_caller, std::function<void()> while_waiting = {})
      : max_threads_(max_threads),
        may_borrow_caller_(may_borrow_caller),
        while_waiting_(std::move(while_waiting)) {}
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  /// Calls `body` for 0 to `count` - 1 on these threads, and waits. After an exception no more calls start,
  /// and it is thrown here.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& body);

 private:
  void start_threads(std::size_t wanted);
  void serve();

  std::size_t max_threads_;
  bool may_borrow_caller_;
  std::function<void()> while_waiting_;
  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable work_done_;
  const std::function<void(std::size_t)>* body_ = nullptr;
  std::size_t next_ = 0;
  std::size_t count_ = 0;
  std::size_t running_ = 0;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace tensorprep
