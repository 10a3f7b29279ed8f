#pragma once

#include <fmt/core.h>

#include <cstdint>

#include "tensorprep/error.hpp"

namespace tensorprep {

template <class Failure = Error, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Failure(fmt::format(message, std::forward<Args>(args)...));
}

template <class Failure = Error, class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) fail<Failure>(message, std::forward<Args>(args)...);
}

inline bool is_aligned(const void* address, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

/// Runs `action`, and puts `context: ` before the message of any input error from it.
template <class Context, class Action>
auto explained(const Context& context, const Action& action) {
  try {
    return action();
  } catch (const SystemError&) {
    throw;
  } catch (const Error& error) {
    fail("{}: {}", context, error.what());
  }
}

}  // namespace tensorprep
