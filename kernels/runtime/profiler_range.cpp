#include "kernels/runtime/profiler_range.hpp"

#include <nvtx3/nvToolsExt.h>

namespace tensorprep {
namespace {

/// A domain keeps these ranges apart from those of the program that calls the library.
nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("tensorprep");
  return handle;
}

}  // namespace

ProfilerRange::ProfilerRange(const char* name) {
  const nvtxEventAttributes_t event{.version = NVTX_VERSION,
                                    .size = sizeof(event),
                                    .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                    .message = {.ascii = name}};
  nvtxDomainRangePushEx(domain(), &event);
}

ProfilerRange::~ProfilerRange() { nvtxDomainRangePop(domain()); }

}  // namespace tensorprep
