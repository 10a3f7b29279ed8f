#include "lib/batch/job.hpp"

#include "lib/io/file/read_file.hpp"

namespace tensorprep {

std::string Job::stamp(std::size_t index) const { return file_stamp(items[index].input); }

std::string file_stamp(const std::string& path) {
  const std::optional<FileStatus> status = status_of(path);
  return status ? fmt::format("{}@{}", status->size, status->modified) : "";
}

}  // namespace tensorprep
