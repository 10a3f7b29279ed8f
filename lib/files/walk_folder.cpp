#include "lib/files/walk_folder.hpp"

#include <dirent.h>

#include <algorithm>

#include "lib/files/descriptor.hpp"
#include "lib/files/paths.hpp"

namespace tensorprep {
namespace {

struct Entry {
  std::string name;  ///< A folder's ends with a slash, which makes the order of names that of whole paths.
  FileStatus status;
  std::string broken_because;
};

class Walk {
 public:
  Walk(const FolderVisitor& visitor, Warnings& warnings) : visitor_(visitor), warnings_(warnings) {}

  void enter(const std::string& folder, const FileIdentity& identity) {  // NOLINT(misc-no-recursion)
    above_.push_back(identity);
    for (const Entry& entry : sorted_entries(folder)) {
      const FileIdentity& target = entry.status.identity;
      if (!entry.status.is_folder) {
        visit_file(folder + entry.name, entry);
      } else if (std::find(above_.begin(), above_.end(), target) == above_.end() &&
                 (!visitor_.enters || visitor_.enters(target))) {
        enter(folder + entry.name, target);
      }
    }
    above_.pop_back();
  }

 private:
  [[nodiscard]] std::vector<Entry> sorted_entries(const std::string& folder) const {
    std::vector<Entry> entries;
    const auto add = [&](std::string_view name, int type) {
      if (name.starts_with('.')) return;
      Entry& entry = entries.emplace_back(Entry{std::string(name)});
      if (type == DT_REG) return;  // This spares a system call for nearly every file.
      const std::optional<FileStatus> status = status_of(folder + entry.name);
      if (!status) entry.broken_because = last_error();
      entry.status = status.value_or(FileStatus{});
      if (entry.status.is_folder) entry.name.push_back('/');
    };
    if (!list_folder(folder, add)) visitor_.unreadable(folder, last_error());
    std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.name < b.name; });
    return entries;
  }

  void visit_file(std::string path, const Entry& entry) {
    if (!visitor_.wants(entry.name)) {
      // Such a link may well stand for a whole folder of inputs.
      if (!entry.broken_because.empty()) {
        warn(warnings_, "{} is a link that cannot be followed, and is skipped: {}", path,
             entry.broken_because);
      } else if (visitor_.passed_over) {
        visitor_.passed_over(std::move(path));
      }
    } else if (entry.status.is_special) {
      warn(warnings_, "{} is a pipe, socket or device, and is skipped", path);
    } else {
      visitor_.found(std::move(path));
    }
  }

  const FolderVisitor& visitor_;
  Warnings& warnings_;
  std::vector<FileIdentity> above_;
};

}  // namespace

void walk_folder(const std::string& folder, const FolderVisitor& visitor, Warnings& warnings) {
  Walk(visitor, warnings).enter(with_slash(folder), status_of(folder).value_or(FileStatus{}).identity);
}

bool list_folder(const std::string& folder, const std::function<void(std::string_view, int)>& take) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  if (listing == nullptr) check_descriptors_left(folder);
  while (listing != nullptr) {
    errno = 0;
    const dirent* entry = ::readdir(listing.get());
    if (entry == nullptr) return errno == 0;
    take(entry->d_name, entry->d_type);
  }
  return false;
}

}  // namespace tensorprep
