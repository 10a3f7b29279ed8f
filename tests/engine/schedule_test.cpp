#include "lib/engine/schedule.hpp"

#include <gmock/gmock.h>

#include <future>

namespace tensorprep::test {
namespace {

using testing::ElementsAre;

/// A schedule of one thread with a budget of 100 bytes, whose steps the test takes by hand.
class Scheduling : public testing::Test {
 protected:
  void start(std::size_t samples, std::size_t fixed_chunk_samples = 1) {
    source_ = list_source(std::vector<Sample>(samples));
    schedule = std::make_unique<Schedule>(*source_, 10, Schedule::Limits{1, 100, fixed_chunk_samples});
  }

  Chunk take() { return schedule->take().value_or(Chunk{.number = SIZE_MAX}); }

  void hand_in(Chunk& chunk) {
    schedule->hand_in(std::move(chunk), [&](const Chunk& ready) { committed.push_back(ready.first_index); });
  }

  /// The size of each chunk, if every sample reserves `bytes`.
  std::vector<std::size_t> chunk_sizes(std::size_t samples, std::uint64_t bytes) {
    start(samples, 0);
    std::vector<std::size_t> sizes;
    while (std::optional<Chunk> chunk = schedule->take()) {
      sizes.push_back(chunk->samples.size());
      EXPECT_TRUE(schedule->reserve(*chunk, bytes, true));
      schedule->finish(*chunk, false);
      hand_in(*chunk);
    }
    return sizes;
  }

  std::unique_ptr<Schedule> schedule;
  std::vector<std::size_t> committed;

 private:
  std::unique_ptr<Source> source_;
};

/// A correct schedule never returns here, so the length of the wait decides only whether a fault is noticed.
template <class T>
bool is_blocked(const std::future<T>& call) {
  return call.wait_for(std::chrono::milliseconds(30)) == std::future_status::timeout;
}

TEST_F(Scheduling, ChunksAreCommittedInTheSourcesOrder) {
  start(5, 2);
  std::array chunks{take(), take(), take()};
  EXPECT_EQ(chunks[2].samples.size(), 1);
  EXPECT_FALSE(schedule->take());
  hand_in(chunks[2]);
  hand_in(chunks[1]);
  EXPECT_THAT(committed, ElementsAre());
  hand_in(chunks[0]);
  EXPECT_THAT(committed, ElementsAre(10, 12, 14));
}

TEST_F(Scheduling, ChunksStartSmallEndSmallAndFitTheBudget) {
  // Twice the chunks that are committed, at most half of what is left, and at most half of the budget.
  EXPECT_THAT(chunk_sizes(30, 0), ElementsAre(1, 2, 4, 6, 8, 4, 2, 1, 1, 1));
  EXPECT_THAT(chunk_sizes(14, 15), ElementsAre(1, 2, 3, 3, 2, 1, 1, 1));
}

TEST(LiveScheduling, SamplesInHandDoNotWaitForTheNextAndAStopInterruptsTheSource) {
  const std::unique_ptr<Source> source = list_source(std::vector<Sample>(9));
  bool is_interrupted = false;
  Schedule schedule(*source, 0, {1, 100, 8},
                    {[&] { return source->remaining() == 6; }, [&] { is_interrupted = true; }});
  EXPECT_EQ(schedule.take().value_or(Chunk{}).samples.size(), 3);
  EXPECT_EQ(schedule.take().value_or(Chunk{}).samples.size(), 6);
  EXPECT_FALSE(is_interrupted);
  schedule.stop();
  EXPECT_TRUE(is_interrupted);
}

TEST_F(Scheduling, OnlyTheOldestChunkMayPassTheBudget) {
  start(2);
  std::array chunks{take(), take()};
  EXPECT_TRUE(schedule->reserve(chunks[1], 100, false));
  EXPECT_FALSE(schedule->reserve(chunks[1], 1, false));
  EXPECT_FALSE(schedule->reserve(chunks[0], 500, false));
  EXPECT_TRUE(schedule->reserve(chunks[0], 500, true));
}

TEST(SchedulingOfThreads, AChunkGathersNoMoreThanOneThreadsShare) {
  const std::unique_ptr<Source> source = list_source(std::vector<Sample>(2));
  Schedule schedule(*source, 0, {.threads = 4, .memory = 100, .fixed_chunk_samples = 1});
  std::array chunks{schedule.take().value(), schedule.take().value()};
  EXPECT_TRUE(schedule.reserve(chunks[0], 20, false));
  EXPECT_TRUE(schedule.reserve(chunks[0], 5, false));
  EXPECT_FALSE(schedule.reserve(chunks[0], 1, false));
  schedule.finish(chunks[0], true);
  EXPECT_TRUE(schedule.reserve(chunks[0], 5, false));
  EXPECT_TRUE(schedule.reserve(chunks[0], 5, false));
  EXPECT_TRUE(schedule.reserve(chunks[1], 60, false));  // A first sample may be of any size that fits.
}

TEST_F(Scheduling, KeptResultsCountUntilTheyAreCommitted) {
  start(2);
  std::array chunks{take(), take()};
  ASSERT_TRUE(schedule->reserve(chunks[0], 60, false));
  schedule->finish(chunks[0], true);
  auto second = std::async(std::launch::async, [&] { return schedule->reserve(chunks[1], 60, true); });
  EXPECT_TRUE(is_blocked(second));
  hand_in(chunks[0]);
  EXPECT_TRUE(second.get());
}

TEST_F(Scheduling, NoChunkStartsWhileFinishedOnesHoldMoreThanHalfOfTheBudget) {
  start(4);
  const auto finish = [&](Chunk chunk, std::uint64_t bytes) {
    ASSERT_TRUE(schedule->reserve(chunk, bytes, false));
    schedule->finish(chunk, true);
    hand_in(chunk);
  };
  Chunk oldest = take();
  finish(take(), 50);
  finish(take(), 1);
  auto taking = std::async(std::launch::async, [&] { return schedule->take().has_value(); });
  EXPECT_TRUE(is_blocked(taking));
  hand_in(oldest);
  EXPECT_TRUE(taking.get());
}

TEST_F(Scheduling, StoredResultsFreeTheirMemoryAtOnce) {
  start(2);
  std::array chunks{take(), take()};
  ASSERT_TRUE(schedule->reserve(chunks[0], 60, false));
  schedule->finish(chunks[0], false);
  EXPECT_TRUE(schedule->reserve(chunks[1], 100, false));
}

TEST_F(Scheduling, ASlowChunkHoldsTheOthersBackAndAStopEndsEveryWait) {
  start(100);
  const Chunk slow = take();
  Chunk greedy = take();
  for (std::size_t chunk = 2; chunk < Schedule::kChunksInFlightPerThread; ++chunk) take();
  auto taking = std::async(std::launch::async, [&] { return schedule->take().has_value(); });
  auto reserving = std::async(std::launch::async, [&] { return schedule->reserve(greedy, 101, true); });
  EXPECT_TRUE(is_blocked(taking));
  EXPECT_TRUE(is_blocked(reserving));
  schedule->stop();
  EXPECT_FALSE(taking.get());
  EXPECT_FALSE(reserving.get());
}

TEST_F(Scheduling, WhatRunsAloneWaitsForTheOthersAndLetsNoneStart) {
  start(2);
  std::array chunks{take(), take()};
  ASSERT_TRUE(schedule->reserve(chunks[0], 1, false));
  auto alone = std::async(std::launch::async, [&] {
    schedule->run_alone([&] { EXPECT_FALSE(schedule->reserve(chunks[1], 1, false)); });
  });
  EXPECT_TRUE(is_blocked(alone));
  schedule->finish(chunks[0], false);
  alone.get();
  EXPECT_TRUE(schedule->reserve(chunks[1], 1, false));
}

}  // namespace
}  // namespace tensorprep::test
