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
  if (count == 1 && may_borrow_caller_) return body(0);
  start_threads(std::min(count, max_threads_));
  std::unique_lock lock(mutex_);
  body_ = &body;
  next_ = 0;
  count_ = count;
  work_arrived_.notify_all();
  work_done_.wait(lock, [&] { return next_ == count_ && running_ == 0; });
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
