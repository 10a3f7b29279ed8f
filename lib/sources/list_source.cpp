#include "tensorprep/sample.hpp"

namespace tensorprep {
namespace {

class SampleList : public Source {
 public:
  explicit SampleList(std::vector<Sample> samples) : samples_(std::move(samples)) {}

  std::optional<Sample> next() override {
    return next_ == samples_.size() ? std::nullopt : std::optional(std::move(samples_[next_++]));
  }
  [[nodiscard]] std::optional<std::size_t> remaining() const override { return samples_.size() - next_; }

 private:
  std::vector<Sample> samples_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Source> list_source(std::vector<Sample> samples) {
  return std::make_unique<SampleList>(std::move(samples));
}

}  // namespace tensorprep
