#include "lib/engine/workers.hpp"

#include <utility>

#include "lib/common/require.hpp"

namespace tensorprep {

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  work_arrived_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
  if (may_borrow_caller_ && std::min(count, max_threads_) == 1) {
    for (std::size_t index = 0; index < count; ++index) body(index);
    return;
  }
  start_threads(std::min(count, max_threads_));
  std::unique_lock lock(mutex_);
  body_ = &body;
  next_ = 0;
  count_ = count;
  work_arrived_.notify_all();
  const auto is_done = [&] { return next_ == count_ && running_ == 0; };
  while (while_waiting_ && !work_done_.wait_for(lock, std::chrono::milliseconds(50), is_done)) {
    lock.unlock();
    while_waiting_();
    lock.lock();
  }
  work_done_.wait(lock, is_done);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Workers::start_threads(std::size_t wanted) {
  try {
    while (threads_.size() < wanted) threads_.emplace_back([this] { serve(); });
  } catch (const std::system_error& error) {
    // Under a limit on processes or on memory, the threads that did start do the work.
    require<SystemError>(!threads_.empty(), "cannot start a thread: {}", error.what());
    max_threads_ = threads_.size();
  }
}

void Workers::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_arrived_.wait(lock, [&] { return closing_ || next_ < count_; });
    if (closing_) return;
    const std::size_t index = next_++;
    ++running_;
    lock.unlock();
    std::exception_ptr thrown;
    try {
      (*body_)(index);
    } catch (...) {
      thrown = std::current_exception();
    }
    lock.lock();
    if (thrown) next_ = count_;
    if (!failure_) failure_ = std::exchange(thrown, nullptr);
    if (--running_ == 0 && next_ == count_) work_done_.notify_one();
  }
}

}  // namespace tensorprep
