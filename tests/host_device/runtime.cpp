// The host device's memory, streams and events, behind the declarations of kernels/runtime.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "kernels/runtime/device.hpp"
#include "kernels/runtime/pinned.hpp"
#include "kernels/runtime/profiler_range.hpp"
#include "kernels/runtime/workspace.hpp"
#include "tensorprep/error.hpp"
#include "tests/host_device/host_device.hpp"

namespace {

/// A stream's work. It has no lock, so ThreadSanitizer reports two threads that use one stream at once.
struct Queue {
  std::deque<std::function<void()>> pending;
  std::size_t finished = 0;
  bool has_faulted = false;

  [[nodiscard]] std::size_t end() const { return finished + pending.size(); }

  void run_until(std::size_t position) {
    for (; finished < position; ++finished) {
      pending.front()();
      pending.pop_front();
    }
  }

  void wait_for(std::size_t position) {
    run_until(position);
    if (has_faulted) throw tensorprep::DeviceError("GPU error while running a batch: a test asked for it");
  }
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): CUDA names these two types.
struct CUstream_st {
  int device;
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
};

struct CUevent_st {
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  std::size_t position = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace tensorprep {
namespace test {
namespace {

constexpr std::byte kJunk{0xcd};

struct Allocation {
  std::vector<std::byte> bytes;
  int device;
};

thread_local int current_device = 0;
std::mutex allocations_mutex;
std::map<const void*, Allocation, std::greater<>> allocations;

std::int64_t limit_from(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? HostDevice::kUnlimited : std::stoll(text);
}

/// The engine would catch an exception and might hide it.
void expect(bool condition, const char* misuse) {
  if (condition) return;
  fmt::print(stderr, "host device: {}\n", misuse);
  std::abort();
}

void enqueue(Stream stream, std::function<void()> work) {
  expect(stream->device == current_device, "the stream is not the current device's");
  stream->queue->pending.push_back(std::move(work));
}

void* allocate(std::size_t bytes) {
  const std::scoped_lock lock(allocations_mutex);
  if (static_cast<std::int64_t>(bytes) > host_device().capacity - host_device().allocated_bytes)
    throw DeviceMemoryError("GPU error while allocating memory: out of memory");
  host_device().allocated_bytes += static_cast<std::int64_t>(bytes);
  std::vector<std::byte> memory(bytes, kJunk);
  void* const start = memory.data();
  allocations.emplace(start, Allocation{std::move(memory), current_device});
  return start;
}

void release(void* start) {
  const std::scoped_lock lock(allocations_mutex);
  host_device().allocated_bytes -= std::ssize(allocations.at(start).bytes);
  allocations.erase(start);
}

}  // namespace

HostDevice& host_device() {
  static HostDevice device{limit_from("TENSORPREP_HOST_DEVICE_BYTES"),
                           limit_from("TENSORPREP_HOST_DEVICE_LAUNCHES")};
  return device;
}

int current_host_device() { return current_device; }

void launch(Stream stream, std::function<void()> kernel) {
  // As on a GPU, a fault shows only when something waits, and the kernels behind it do not run.
  enqueue(stream, [queue = stream->queue.get(), kernel = std::move(kernel)] {
    queue->has_faulted |= host_device().launches_before_fault-- <= 0;
    if (!queue->has_faulted) kernel();
  });
}

void expect_on_device(const void* start, std::size_t bytes, Stream stream) {
  if (bytes == 0) return;
  const std::scoped_lock lock(allocations_mutex);
  const auto found = allocations.lower_bound(start);
  expect(found != allocations.end() &&
             static_cast<const std::byte*>(start) + bytes <= std::to_address(found->second.bytes.end()),
         "the range is not device memory");
  expect(found->second.device == stream->device, "the range is another device's memory");
}

}  // namespace test

using test::host_device;

std::string cuda_build() { return "host device"; }

void use_device(int index) {
  if (index < 0 || index >= test::kHostDevices)
    throw DeviceError(fmt::format("no usable GPU: cuda:{} asked for, {} found", index, test::kHostDevices));
  test::current_device = index;
}

std::string device_name(int /*index*/) { return "host device"; }

ProfilerRange::ProfilerRange(const char* /*name*/) {}
ProfilerRange::~ProfilerRange() = default;

OwnedStream::OwnedStream() : stream_(new CUstream_st{test::current_device}) {}

OwnedStream::~OwnedStream() {
  stream_->queue->run_until(stream_->queue->end());
  delete stream_;
}

void synchronize(Stream stream) { stream->queue->wait_for(stream->queue->end()); }

// No other library has streams here, so these two only count.
void synchronize_default_stream() { ++host_device().default_stream_waits; }
void synchronize_device() { ++host_device().device_waits; }

void copy_to_host(void* host, const void* device, std::size_t bytes, Stream stream) {
  if (bytes == 0) return;
  test::expect_on_device(device, bytes, stream);
  host_device().downloaded_bytes += static_cast<std::int64_t>(bytes);
  test::enqueue(stream, [=] { std::memcpy(host, device, bytes); });
}

void copy_within_device(void* to, const void* from, std::size_t bytes, Stream stream) {
  if (bytes == 0) return;
  test::expect_on_device(to, bytes, stream);
  test::expect_on_device(from, bytes, stream);
  const auto [first, second] = std::minmax({static_cast<const char*>(to), static_cast<const char*>(from)});
  test::expect(first + bytes <= second, "the ranges of a copy overlap");
  test::enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

std::shared_ptr<void> allocate_on_device(std::size_t bytes) { return {test::allocate(bytes), test::release}; }

PinnedBuffer::PinnedBuffer(std::size_t bytes, Waiting /*waiting*/)
    : memory_(std::allocator<std::byte>().allocate(bytes),
              [](std::byte* start) { ::operator delete(start); }),
      copied_(new CUevent_st,
              [](CUevent_st* event) {
                event->queue->run_until(event->position);
                delete event;
              }),
      size_(bytes) {}

void PinnedBuffer::mark(Stream stream) { *copied_ = {stream->queue, stream->queue->end()}; }
bool PinnedBuffer::is_busy() const { return copied_->queue->finished < copied_->position; }
void PinnedBuffer::wait() const { copied_->queue->wait_for(copied_->position); }

struct Scratch::Pools {
  int device = test::current_device;
};

Scratch::Scratch() : pools_(std::make_unique<Pools>()) {}
Scratch::~Scratch() = default;
Scratch::Scratch(Scratch&& other) noexcept = default;
Scratch& Scratch::operator=(Scratch&& other) noexcept = default;

Workspace::~Workspace() {
  for (void* allocation : allocations_) test::enqueue(stream_, [allocation] { test::release(allocation); });
}

void* Workspace::allocate_bytes(std::size_t bytes) {
  test::expect(scratch_.pools_->device == test::current_device, "the scratch is not the current device's");
  return bytes == 0 ? nullptr : allocations_.emplace_back(test::allocate(bytes));
}

std::vector<std::byte*> Workspace::allocate_each(std::span<const std::size_t> sizes) {
  std::vector<std::byte*> starts(sizes.size());
  std::ranges::transform(sizes, starts.begin(),
                         [&](std::size_t bytes) { return allocate<std::byte>(bytes); });
  return starts;
}

std::vector<std::byte*> Workspace::upload_each(std::span<const std::span<const std::byte>> parts) {
  std::vector<std::byte*> starts;
  starts.reserve(parts.size());
  for (const auto part : parts)
    copy_to_device(starts.emplace_back(allocate<std::byte>(part.size())), part.data(), part.size());
  return starts;
}

void Workspace::zero(void* device, std::size_t bytes) {
  test::expect_on_device(device, bytes, stream_);
  test::enqueue(stream_, [=] { std::fill_n(static_cast<char*>(device), bytes, 0); });
}

void Workspace::copy_to_device(void* device, const void* host, std::size_t bytes) {
  test::expect_on_device(device, bytes, stream_);
  host_device().uploaded_bytes += static_cast<std::int64_t>(bytes);
  const auto* const first = static_cast<const std::byte*>(host);
  test::enqueue(stream_, [device, staged = std::vector(first, first + bytes)] {
    std::ranges::copy(staged, static_cast<std::byte*>(device));
  });
}

}  // namespace tensorprep
