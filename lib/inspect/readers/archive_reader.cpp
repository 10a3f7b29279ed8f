#include "lib/inspect/readers/archive_reader.hpp"

#include <deque>
#include <map>

#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/files/tar.hpp"

namespace tensorprep {
namespace {

struct Index {
  std::string path;
  std::optional<FileStatus> status;
  std::map<std::string, StoredArray> members;
};

Index read_index(const std::string& path) {
  Index index{path, status_of(path)};
  TarReader reader(path);
  const StoredArray file = bytes_of_file(path);
  while (const std::optional<TarMember> member = reader.next()) {
    if (member->kind != TarMember::Kind::file) continue;
    const auto size = static_cast<std::int64_t>(member->size);
    const auto held = [&] { return held_in_memory({{"", Element::u8, {size}}, reader.read()}); };
    const bool is_new =
        index.members
            .emplace(member->name, member->offset
                                       ? file.slice(static_cast<std::int64_t>(*member->offset), size)
                                       : explained(member->name, held))
            .second;
    require(is_new, "it has two members named {}", member->name);
  }
  return index;
}

/// Members are visited an archive at a time, or two at a time by a comparison, so only the latest are kept.
const Index& index_of(const std::string& path) {
  constexpr std::size_t kKept = 4;
  thread_local std::deque<Index> latest;
  for (const Index& index : latest) {
    if (index.path == path && index.status == status_of(path)) return index;
  }
  if (latest.size() == kKept) latest.pop_front();
  return latest.emplace_back(read_index(path));
}

}  // namespace

bool is_archive(const std::string& path) {
  return is_named_as_archive(path) && status_of(path) && !is_folder(path);
}

std::optional<MemberPath> member_path(const std::string& path) {
  for (std::size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    if (is_archive(path.substr(0, slash))) return MemberPath{path.substr(0, slash), path.substr(slash + 1)};
  }
  return std::nullopt;
}

std::vector<std::string> member_names(const std::string& archive) {
  std::vector<std::string> names;
  for (const auto& [name, bytes] : index_of(archive).members) names.push_back(name);
  return names;
}

std::optional<StoredArray> bytes_of_member(const MemberPath& path) {
  const std::map<std::string, StoredArray>& members = index_of(path.archive).members;
  const auto found = members.find(path.member);
  return found == members.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::uint64_t> size_at(const std::string& path) {
  if (const std::optional<MemberPath> inside = member_path(path)) {
    const std::optional<StoredArray> bytes =
        explained(inside->archive, [&] { return bytes_of_member(*inside); });
    errno = ENOENT;
    return bytes ? std::optional(bytes->info.bytes()) : std::nullopt;
  }
  const std::optional<FileStatus> status = status_of(path);
  return status ? std::optional(status->size) : std::nullopt;
}

}  // namespace tensorprep
