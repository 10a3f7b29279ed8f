#pragma once

#include <string_view>

namespace tensorprep {

/// Finds `symbol` in the module `name`, which is loaded from its place beside the library, or relative to a
/// program that has the library linked in.
/// @throws Error, saying that `needed_for` needs the module, if it is not there.
void* module_symbol(std::string_view name, const char* symbol, std::string_view needed_for);

}  // namespace tensorprep

/// A function that a library's header declares, from the module that links that library. It is looked up
/// once.
#define TENSORPREP_FROM_MODULE(module, needed_for, function)                                   \
  ([] {                                                                                        \
    static const auto address =                                                                \
        reinterpret_cast<decltype(&(function))>(module_symbol(module, #function, needed_for)); \
    return address;                                                                            \
  }())
