#include "lib/sources/class_numbers.hpp"

#include <set>
#include <utility>

#include "lib/codecs/file_view.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/walk_folder.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

std::int64_t class_number_in(const Part& member) {
  constexpr std::uint64_t kMaxBytes = 256;
  const Bytes file = read_whole(member, kMaxBytes);
  const std::optional<std::int64_t> number = parse_integer(trimmed(without_bom(file.text())));
  require(number.has_value(), "'{}' is not a whole number", excerpt(trimmed(file.text())));
  return *number;
}

/// Empty if the path is not in a subfolder of any root. The roots end with a slash.
std::string_view subfolder_of(std::string_view path, std::span<const std::string> roots) {
  for (const std::string& root : roots) {
    const std::size_t end = path.starts_with(root) ? path.find('/', root.size()) : std::string_view::npos;
    if (end != std::string_view::npos) return path.substr(root.size(), end - root.size());
  }
  return {};
}

}  // namespace

bool is_class_member(std::string_view name) { return lower_case(extension_of(name)) == ".cls"; }

void take_class_member(Entry& entry) {
  for (const Companion& companion : std::exchange(entry.companions, {})) {
    if (lower_case(companion.suffix) != ".cls") continue;
    if (const auto fault =
            input_fault_of([&] { entry.item.class_number = class_number_in(*companion.content); }))
      entry.item.fault = "its .cls member: " + *fault;
  }
}

std::vector<std::string> number_class_folders(std::span<const std::string> roots, std::span<Item> items,
                                              Warnings& remarks) {
  std::vector<std::string> folders;
  for (const std::string& root : roots) {
    if (!is_folder(root)) return {};
    folders.push_back(with_slash(root));
  }
  const auto has_no_class = [&](const Item& item) {
    return item.fault.empty() && subfolder_of(item.input, folders).empty();
  };
  if (const auto loose = std::ranges::find_if(items, has_no_class); loose != items.end()) {
    if (!std::ranges::all_of(items, has_no_class))
      hint(remarks, "the subfolders are not taken for classes, because {} lies in none", loose->input);
    return {};
  }
  // An empty folder counts too, or a class that one split lacks would shift the numbers of the others.
  std::set<std::string> found;
  for (const std::string& folder : folders) {
    list_folder(folder, [&](std::string_view name, int /*type*/) {
      if (!name.starts_with('.') && is_folder(folder + std::string(name))) found.emplace(name);
    });
  }
  std::vector<std::string> names(found.begin(), found.end());
  for (Item& item : items)
    item.class_number = std::ranges::lower_bound(names, subfolder_of(item.input, folders)) - names.begin();
  return names;
}

}  // namespace tensorprep
