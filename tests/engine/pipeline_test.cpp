// The pipeline with tasks that only claim memory, under many threads.

#include "lib/engine/pipeline.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <utility>

#include "tests/support/random.hpp"

namespace tensorprep::test {
namespace {

constexpr int kThreads = 8;
constexpr std::uint64_t kBudget = 1000;

/// Memory that is handed out up to a limit.
class Heap {
 public:
  void allocate(std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (used_ + bytes > limit) throw std::bad_alloc();
    peak = std::max(peak, used_ += bytes);
  }

  void release(std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    used_ -= bytes;
  }

  std::uint64_t limit = UINT32_MAX;
  std::uint64_t peak = 0;

 private:
  std::mutex mutex_;
  std::uint64_t used_ = 0;
};

class HungryTask : public Task {
 public:
  HungryTask(Heap& heap, std::uint64_t bytes) : heap_(heap), bytes_(bytes) {}

  [[nodiscard]] std::uint64_t memory() const override { return bytes_; }
  void load() override { heap_.allocate(bytes_); }
  void run() override {
    std::this_thread::sleep_for(std::chrono::microseconds(100));  // The other threads get their turn.
    heap_.release(bytes_);
  }
  void join(GpuBatch& /*batch*/) override { FAIL() << "there is no GPU"; }

 private:
  Heap& heap_;
  std::uint64_t bytes_;
};

struct IndexSink : Sink {
  void commit(Outcome& outcome) override {
    committed.push_back(outcome.index);
    if (!outcome.error.empty()) failed.push_back(outcome.index);
  }

  void drain() override { on_drain(); }

  std::function<void()> on_drain = [] {};
  std::vector<std::size_t> committed;
  std::vector<std::size_t> failed;
};

class Pipelines : public testing::Test {
 protected:
  /// One sample for each size. A size of 0 stands for a machine that fails.
  void run(const std::vector<std::uint64_t>& sizes, bool stop_at_failure = false) {
    DevicePicker devices({DeviceChoice::Kind::cpu}, false);
    const auto source = list_source(std::vector<Sample>(sizes.size()));
    const auto plan = [&](std::size_t index, const Sample& /*sample*/) {
      require<SystemError>(sizes[index] != 0, "the disk is full");
      return std::make_unique<HungryTask>(heap, sizes[index]);
    };
    Pipeline({kThreads, kBudget}, devices).run({*source, plan, sink, 0, stop_at_failure});
  }

  static std::vector<std::size_t> first(std::size_t count) {
    std::vector<std::size_t> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
  }

  Heap heap;
  IndexSink sink;
};

TEST_F(Pipelines, TheBudgetIsPassedByOneSampleAtMost) {
  Random random(1);
  std::vector<std::uint64_t> sizes(400);
  for (std::uint64_t& bytes : sizes) bytes = random.pick({1, 300, 600, 1500});
  run(sizes);
  EXPECT_LE(heap.peak, kBudget + 1500);
  EXPECT_EQ(sink.committed, first(400));
}

TEST_F(Pipelines, ASampleIsBlamedForMemoryOnlyIfItFailsAlone) {
  heap.limit = 150;
  std::vector<std::uint64_t> sizes(300, 100);
  sizes[123] = 151;
  run(sizes);
  EXPECT_THAT(sink.failed, testing::ElementsAre(123));
  EXPECT_EQ(sink.committed, first(300));
}

TEST_F(Pipelines, ASampleIsNotBlamedForMemoryThatTheSinkStillHolds) {
  heap.limit = 150;
  std::uint64_t held = 100;
  heap.allocate(held);
  sink.on_drain = [&] { heap.release(std::exchange(held, 0)); };
  run({10, 100, 10});
  EXPECT_THAT(sink.failed, testing::IsEmpty());
}

TEST_F(Pipelines, AFailureThatStopsTheRunComesAfterAllEarlierSamples) {
  heap.limit = 900;
  std::vector<std::uint64_t> sizes(3000, 1);
  sizes[70] = sizes[75] = 901;
  run(sizes, true);
  EXPECT_THAT(sink.failed, testing::ElementsAre(70));
  EXPECT_LT(sink.committed.size(), sizes.size());
  sink.committed.resize(71);
  EXPECT_EQ(sink.committed, first(71));
}

TEST_F(Pipelines, AFaultOfTheMachineEndsTheRunAndBlamesNoSample) {
  std::vector<std::uint64_t> sizes(300, 400);
  sizes[50] = 0;
  EXPECT_THROW(run(sizes), SystemError);
  EXPECT_THAT(sink.failed, testing::IsEmpty());
  EXPECT_LE(sink.committed.size(), 50);
}

}  // namespace
}  // namespace tensorprep::test
