#pragma once

#include <cstdint>
#include <optional>

#include "lib/common/message.hpp"
#include "tensorprep/error.hpp"

namespace tensorprep {

template <class Failure = InputError, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> pattern, Args&&... args) {
  throw Failure(message(pattern, std::forward<Args>(args)...));
}

template <class Failure = InputError, class... Args>
void require(bool condition, fmt::format_string<Args...> pattern, Args&&... args) {
  if (!condition) fail<Failure>(pattern, std::forward<Args>(args)...);
}

inline bool is_aligned(const void* address, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

/// Runs `action`. Any error from it, unless it is the machine's, becomes a `Failure` with `prefix` before its
/// message. The same check can find a fault of an input or of a setting, and only its caller knows which it
/// was given.
template <class Failure, class Action>
auto blamed_as(const Action& action, std::string_view prefix = {}) {
  try {
    return action();
  } catch (const SystemError&) {
    throw;
  } catch (const Error& error) {
    fail<Failure>("{}{}", prefix, error.what());
  }
}

/// The same, with `context: ` as the prefix.
template <class Failure = InputError, class Action>
auto explained(std::string_view context, const Action& action) {
  return blamed_as<Failure>(action, std::string(context) + ": ");
}

/// Runs a step, and returns the message if it fails through an input's fault. Other failures pass.
template <class Step>
std::optional<std::string> input_fault_of(const Step& step) {
  try {
    step();
    return std::nullopt;
  } catch (const InputError& error) {
    return error.what();
  }
}

}  // namespace tensorprep
