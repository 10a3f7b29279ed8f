#include "lib/sources/scan_pairing.hpp"

#include "lib/files/paths.hpp"
#include "lib/files/walk_folder.hpp"
#include "lib/sources/input_stamp.hpp"

namespace tensorprep {
namespace {

/// The name without its last folder. It is empty if there is no folder.
std::string loose_name(std::string_view name) {
  const std::size_t last = name.rfind('/');
  if (last == std::string_view::npos) return "";
  return std::string(name.substr(0, name.substr(0, last).rfind('/') + 1)).append(name.substr(last + 1));
}

}  // namespace

void ScanPairing::add_folder(Kind& kind, Warnings& remarks) {
  std::string& folder = kind.files.path;
  folder = with_slash(folder);
  const auto add = [&](const std::string& path) {
    const std::string_view name = without_extension(std::string_view(path).substr(folder.size()));
    kind.paths_by_name.emplace(name, path);
    if (const std::string loose = loose_name(name); !loose.empty())
      kind.paths_by_loose_name.emplace(loose, path);
  };
  walk_folder(
      folder,
      {[&](std::string_view name) { return has_extension(name, kind.files.extensions); }, add,
       [&](const std::string& path, const std::string& cause) { warn(remarks, "{}: {}", path, cause); }},
      remarks);
}

ScanPairing::ScanPairing(std::span<const SideFiles> kinds, std::span<const Item> scans, Warnings& remarks) {
  for (const SideFiles& files : kinds) {
    Kind& kind = kinds_.emplace_back(Kind{files, is_folder(files.path)});
    require<SettingError>(kind.is_folder || files.may_be_shared || scans.size() <= 1,
                          "{} {}, and each of the {} clouds needs its own {}", files.path,
                          status_of(files.path) ? "is not a folder" : "is missing", scans.size(), files.noun);
    if (!kind.is_folder) continue;
    here_ = std::filesystem::current_path();
    add_folder(kind, remarks);
    for (const Item& scan : scans) {
      const Match match = match_of(kind, scan);
      if (match.paths.empty()) continue;
      const Claim own{scan.label(), match.is_exact};
      Claim& best = kind.claims.try_emplace(match.paths.front(), own).first->second;
      if (own.is_exact && !best.is_exact) best = own;
      best.is_disputed |= own.is_exact == best.is_exact && own.scan != best.scan;
    }
  }
}

/// The files whose names are the longest end of the scan's own path.
ScanPairing::Match ScanPairing::match_of(const Kind& kind, const Item& scan) const {
  const std::string path = (here_ / scan.input).lexically_normal().string() +
                           (scan.within.member.empty() ? "" : '/' + scan.within.member);
  const std::string name(without_extension(path));
  for (const bool is_exact : {true, false}) {
    const std::string whole = is_exact ? name : loose_name(name);
    for (std::size_t slash = whole.find('/'); slash != std::string::npos;
         slash = whole.find('/', slash + 1)) {
      const auto& paths = is_exact ? kind.paths_by_name : kind.paths_by_loose_name;
      Match match{.is_exact = is_exact};
      for (auto [file, end] = paths.equal_range(whole.substr(slash + 1));
           file != end && match.paths.size() < 2; ++file)
        match.paths.push_back(file->second);
      if (!match.paths.empty()) return match;
    }
  }
  return {};
}

std::string ScanPairing::path_of(const Kind& kind, const Item& scan) const {
  const SideFiles& files = kind.files;
  if (!kind.is_folder) return files.path;
  const std::vector<std::string> paths = match_of(kind, scan).paths;
  if (paths.empty()) {
    const std::string_view name = file_name_of(scan.within.member.empty() ? scan.input : scan.within.member);
    fail("its {} {}{}{} is missing", files.noun, files.path, without_extension(name),
         files.extensions.front());
  }
  require(paths.size() == 1, "its {} could be {} or {}", files.noun, paths.front(), paths.back());
  // Every sequence has a scan 000000, so a scan whose own file is missing must not take another's.
  const auto claim = kind.claims.find(paths.front());
  require(claim != kind.claims.end() && claim->second.scan == scan.label() && !claim->second.is_disputed,
          "it has no {} of its own; {} could belong to another cloud of that name", files.noun,
          paths.front());
  return paths.front();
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
    for (const auto& [name, path] : kind.paths_by_name) all.push_back(path);
  }
  return all;
}

}  // namespace tensorprep
