#include "lib/files/module.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <filesystem>

#include "lib/common/require.hpp"
#include "lib/files/descriptor.hpp"

namespace tensorprep {

namespace {

/// The modules lie beside whatever holds this code. That is the shared library, unless a program has it
/// linked in. The running executable says nothing in the first case, since it may be any program, such as
/// Python.
std::filesystem::path module_folder() {
  Dl_info symbol{};
  link_map* holder = nullptr;
  ::dladdr1(reinterpret_cast<void*>(&module_folder), &symbol, reinterpret_cast<void**>(&holder),
            RTLD_DL_LINKMAP);
  if (holder->l_name[0] == '\0')
    return std::filesystem::read_symlink("/proc/self/exe").parent_path() / TENSORPREP_MODULE_FOLDER;
  std::array<char, PATH_MAX> library_folder{};
  ::dlinfo(holder, RTLD_DI_ORIGIN, library_folder.data());
  return std::filesystem::path(library_folder.data()) / "tensorprep";
}

}  // namespace

std::string module_path(std::string_view file_name) {
  return (module_folder() / file_name).lexically_normal();
}

void* module_symbol(std::string_view name, const char* symbol, std::string_view needed_for) {
  const std::string path = module_path(fmt::format("{}.so", name));
  require(std::filesystem::exists(path), "reading {} needs the {} module, which this tensorprep lacks ({})",
          needed_for, name, path);
  void* module = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = module == nullptr ? nullptr : ::dlsym(module, symbol);
  if (address != nullptr) return address;
  const std::string cause = ::dlerror();
  // This throws if the cause is a lack of descriptors, which `dlopen` does not report by a code.
  open_to_read(path);
  fail("reading {} needs the {} module, which does not load: {}", needed_for, name, cause);
}

}  // namespace tensorprep
