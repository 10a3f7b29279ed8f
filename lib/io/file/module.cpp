#include "lib/io/file/module.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "lib/common/require.hpp"
#include "lib/io/file/descriptor.hpp"

namespace tensorprep {

void* module_symbol(std::string_view name, const char* symbol, std::string_view needed_for) {
  const std::filesystem::path path = (std::filesystem::read_symlink("/proc/self/exe").parent_path() /
                                      TENSORPREP_MODULE_FOLDER / fmt::format("{}.so", name))
                                         .lexically_normal();
  require(std::filesystem::exists(path), "reading {} needs the {} module, which this tensorprep lacks ({})",
          needed_for, name, path.string());
  void* module = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = module == nullptr ? nullptr : ::dlsym(module, symbol);
  if (address != nullptr) return address;
  const std::string cause = ::dlerror();
  open_to_read(
      path);  // This throws if the cause is a lack of descriptors, which `dlopen` does not report by a code.
  fail("reading {} needs the {} module, which does not load: {}", needed_for, name, cause);
}

}  // namespace tensorprep
