#pragma once

// The checking commands take an archive for a folder, so `out.tar/a.npy` names a member.

#include "lib/inspect/readers/stored_array.hpp"

namespace tensorprep {

struct MemberPath {
  std::string archive;
  std::string member;
};

/// Whether `path` is a file that is named as a tar archive.
bool is_archive(const std::string& path);

/// None unless `path` leads into an archive.
std::optional<MemberPath> member_path(const std::string& path);

/// The names of an archive's files, in byte order. @throws InputError, without the path, if it is damaged.
std::vector<std::string> member_names(const std::string& archive);

/// A member as a u8 array, or none if there is no such member. It throws as `member_names` does.
std::optional<StoredArray> bytes_of_member(const MemberPath& path);

/// The size of a file or a member, or none if there is none.
std::optional<std::uint64_t> size_at(const std::string& path);

}  // namespace tensorprep
