#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tensorprep {

/// Finds `symbol` in the module `name`, which is loaded from its place beside the library, or relative to a
/// program that has the library linked in.
/// @throws Error, saying that `needed_for` needs the module, if it is not there.
void* module_symbol(std::string_view name, const char* symbol, std::string_view needed_for);

/// Where the module with this file name lies, if this tensorprep has it.
std::string module_path(std::string_view file_name);

/// Runs a module that is a program, with `input` as its standard input. Returns whether its standard output
/// filled `output`, which it does not if the program crashes. @throws Error if it cannot run at all.
bool run_module_program(const std::string& path, std::string_view input, std::span<std::byte> output);

}  // namespace tensorprep

/// A function that a library's header declares, from the module that links that library. It is looked up
/// once.
#define TENSORPREP_FROM_MODULE(module, needed_for, function)                                   \
  ([] {                                                                                        \
    static const auto address =                                                                \
        reinterpret_cast<decltype(&(function))>(module_symbol(module, #function, needed_for)); \
    return address;                                                                            \
  }())
