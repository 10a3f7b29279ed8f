#include <algorithm>

#include "tensorprep/sample.hpp"

namespace tensorprep {
namespace {

class MemoryPart : public Part {
 public:
  explicit MemoryPart(std::span<const std::byte> bytes) : bytes_(bytes) {}

  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  void read(std::uint64_t offset, std::span<std::byte> out) const override {
    std::ranges::copy(bytes_.subspan(offset, out.size()), out.begin());
  }

 private:
  std::span<const std::byte> bytes_;
};

}  // namespace

std::shared_ptr<const Part> memory_part(std::span<const std::byte> bytes) {
  return std::make_shared<MemoryPart>(bytes);
}

}  // namespace tensorprep
