#include "lib/sources/file_listing.hpp"

#include "lib/sources/file_part.hpp"

namespace tensorprep {

FileListing::FileListing(const InputOptions& options, const InputKinds& kinds, const OutputPlace& output) {
  items = find_inputs(options, kinds, output, remarks);
  if (output.is_folder) checksums_.resize(items.size());
}

void FileListing::hold_pipes() {
  for (std::size_t item = 0; item < items.size(); ++item) {
    if (status_of(items[item].input).value_or(FileStatus{}).is_special)
      pipes_[item] = file_part(items[item].input);
  }
}

Sample FileListing::open(std::size_t item) {
  const std::string& path = items[item].input;
  if (const auto pipe = pipes_.find(item); pipe != pipes_.end()) return {path, pipe->second};
  return {path, std::make_shared<FilePart>(path, checksums_.empty() ? nullptr : &checksums_[item])};
}

}  // namespace tensorprep
