#include "kernels/runtime/pinned.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::unique_ptr<std::byte, void (*)(std::byte*)> pin(std::size_t bytes) {
  void* memory = nullptr;
  if (bytes % kHugePage != 0) {
    check_cuda(cudaMallocHost(&memory, bytes), "pinning host memory");
    return {static_cast<std::byte*>(memory), [](std::byte* start) { cudaFreeHost(start); }};
  }
  // The driver pins under a lock that all threads share, page by page. So pages are made first, and huge.
  std::unique_ptr<void, decltype(&std::free)> pages(std::aligned_alloc(kHugePage, bytes), std::free);
  if (!pages) throw std::bad_alloc();
  ::madvise(pages.get(), bytes, MADV_HUGEPAGE);
  std::memset(pages.get(), 0, bytes);
  check_cuda(cudaHostRegister(pages.get(), bytes, cudaHostRegisterDefault), "pinning host memory");
  return {static_cast<std::byte*>(pages.release()), [](std::byte* start) {
            cudaHostUnregister(start);
            std::free(start);
          }};
}

CUevent_st* make_event(PinnedBuffer::Waiting waiting) {
  const unsigned flags = waiting == PinnedBuffer::Waiting::sleeps ? cudaEventBlockingSync : cudaEventDefault;
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, flags | cudaEventDisableTiming), "creating an event");
  return event;
}

}  // namespace

PinnedBuffer::PinnedBuffer(std::size_t bytes, Waiting waiting)
    : memory_(pin(bytes)),
      copied_(make_event(waiting),
              [](CUevent_st* event) {
                cudaEventSynchronize(event);  // It is destroyed first, and so guards the memory.
                cudaEventDestroy(event);
              }),
      size_(bytes) {}

void PinnedBuffer::mark(Stream stream) {
  check_cuda(cudaEventRecord(copied_.get(), stream), "recording an event");
}

bool PinnedBuffer::is_busy() const { return cudaEventQuery(copied_.get()) == cudaErrorNotReady; }

void PinnedBuffer::wait() const { check_cuda(cudaEventSynchronize(copied_.get()), "running a batch"); }

}  // namespace tensorprep
