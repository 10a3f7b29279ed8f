#include "lib/sources/scan_pairing.hpp"

#include "lib/files/paths.hpp"
#include "lib/files/walk_folder.hpp"
#include "lib/sources/input_stamp.hpp"

namespace tensorprep {
namespace {

/// With its closing slash.
std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

/// The whole name; the name without its last folder, so that 08/velodyne/000001 meets 08/labels/000001; and
/// the stem alone.
std::array<std::string, 3> keys_of(std::string_view folder, std::string_view path) {
  const std::string stem(without_extension(file_name_of(path)));
  return {std::string(folder) + stem, std::string(folder_of(folder.substr(0, folder.size() - 1))) + stem,
          stem};
}

std::array<std::string, 3> keys_of(const Item& scan) {
  return keys_of(folder_of(scan.name), scan.within.member.empty() ? scan.input : scan.within.member);
}

}  // namespace

ScanPairing::ScanPairing(std::span<const SideFiles> kinds, std::span<const Item> scans, Warnings& remarks) {
  for (const SideFiles& files : kinds) {
    Kind& kind = kinds_.emplace_back(Kind{files, is_folder(files.path)});
    require<SettingError>(kind.is_folder || files.may_be_shared || scans.size() <= 1,
                          "{} is not a folder, and each of the {} clouds needs its own {}", files.path,
                          scans.size(), files.noun);
    if (!kind.is_folder) continue;
    std::string& folder = kind.files.path;
    if (!folder.ends_with('/')) folder += '/';
    const auto add = [&](const std::string& path) {
      const auto keys = keys_of(folder_of(std::string_view(path).substr(folder.size())), path);
      for (std::size_t match = 0; match < kMatches; ++match)
        kind.paths_by_key[match].emplace(keys[match], path);
    };
    walk_folder(
        folder,
        {[&](std::string_view name) { return has_extension(name, files.extensions); }, add,
         [&](const std::string& path, const std::string& cause) { warn(remarks, "{}: {}", path, cause); }},
        remarks);
  }
  for (const Item& scan : std::ranges::any_of(kinds_, &Kind::is_folder) ? scans : std::span<const Item>()) {
    const auto keys = keys_of(scan);
    for (std::size_t match = 0; match < kMatches; ++match) ++scans_by_key_[match][keys[match]];
  }
}

std::string ScanPairing::path_of(const Kind& kind, const Item& scan) const {
  const SideFiles& files = kind.files;
  if (!kind.is_folder) return files.path;
  const auto keys = keys_of(scan);
  for (std::size_t match = 0; match < kMatches; ++match) {
    const auto [first, end] = kind.paths_by_key[match].equal_range(keys[match]);
    if (first == end) continue;
    // Every sequence has a scan 000000, so a scan whose own file is missing must not take another's.
    const auto scans = scans_by_key_[match].find(keys[match]);
    require(scans != scans_by_key_[match].end() && scans->second == 1,
            "it has no {} of its own in {}; {} could belong to another cloud of that name", files.noun,
            files.path, first->second);
    if (const auto second = std::next(first); second != end)
      fail("its {} could be {} or {}", files.noun, first->second, second->second);
    return first->second;
  }
  fail("its {} {}{}{} is missing", files.noun, files.path, keys.front(), files.extensions.front());
}

std::shared_ptr<const ScanFiles> ScanPairing::files_of(const Item& scan) const {
  const auto files = std::make_shared<ScanFiles>();
  for (const Kind& kind : kinds_) {
    const std::string path = path_of(kind, scan);
    (*files).*kind.files.member = NamedPart{path, file_part(path)};
  }
  return files;
}

std::string ScanPairing::stamp_of(const Item& scan) const {
  std::string stamps;
  for (const Kind& kind : kinds_) {
    // A scan that lacks a file fails anyway when it is opened.
    std::ignore = input_fault_of([&] { stamps += InputStamp::of_file(path_of(kind, scan)).text(); });
  }
  return checksum_of(stamps);
}

std::vector<std::string> ScanPairing::paths() const {
  std::vector<std::string> all;
  for (const Kind& kind : kinds_) {
    if (!kind.is_folder) all.push_back(kind.files.path);
    for (const auto& [key, path] : kind.paths_by_key.front()) all.push_back(path);
  }
  return all;
}

}  // namespace tensorprep
