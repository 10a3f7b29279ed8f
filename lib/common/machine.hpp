#pragma once

// What this process may use of the machine, which a container or a `ulimit` can make much less than it has.

#include <cstdint>
#include <optional>

namespace tensorprep {

/// The cores that the process may be scheduled on, whatever its quota.
int allowed_cores();

/// The cores that the process may run on, or fewer if a control group's CPU quota pays for fewer.
int usable_cores();

/// The bytes that `ulimit -v` or `ulimit -d` allows, if either is set.
std::optional<std::uint64_t> address_space_limit();

/// As many of `wanted` threads as fit a quarter of `address_space_limit`, if each reserves `bytes_each` of
/// addresses. More would leave their inputs no memory.
int threads_that_fit(int wanted, std::uint64_t bytes_each);

/// The budget for data in flight unless the user gives one: 2 GiB, or a quarter of the tightest limit on
/// memory. The rest is for code, threads' stacks, and memory that has been freed but not given back.
std::uint64_t default_memory_budget();

}  // namespace tensorprep
