#pragma once

#include "lib/common/require.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

/// @throws SettingError if a buffer says that it lies elsewhere than where the call works.
inline void check_memory_space(std::optional<Memory> stated, Memory needed) {
  require<SettingError>(stated.value_or(needed) == needed,
                        "a buffer in {} memory needs the call that takes {} stream",
                        needed == Memory::host ? "device" : "host", needed == Memory::host ? "a" : "no");
}

}  // namespace tensorprep
