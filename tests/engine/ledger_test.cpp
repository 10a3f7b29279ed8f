#include "lib/sinks/ledger.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <future>

#include "lib/sinks/stored_settings.hpp"

namespace tensorprep::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string header_with(const std::string& settings) { return manifest_header("letterbox", Json{settings}); }

std::string usual_header() { return header_with(R"({"size":"64x64","dtype":"f16"})"); }

class Ledgers : public testing::Test {
 protected:
  Ledgers() { std::filesystem::create_directories(folder); }
  ~Ledgers() override { std::filesystem::remove_all(folder); }

  [[nodiscard]] Ledger open(std::span<const Item> run_items, const std::string& header = usual_header(),
                            bool overwrite = false) const {
    return {{folder, std::string(kWholeScope), header, run_items, ".npy", overwrite}, [](const Warning&) {}};
  }

  /// Writes an item's output, and records it.
  void finish(Ledger& ledger, std::span<const Item> run_items, std::size_t item,
              std::string_view stamp) const {
    const ListedOutput output{run_items[item].name + ".npy", {"images", Element::u8, {1}}};
    std::ofstream(folder + output.path) << 'x';
    ledger.append(item, stamp, "1", ok_record(run_items[item], {}, {&output, 1}, std::nullopt));
    ledger.flush();
  }

  [[nodiscard]] std::vector<std::string> inputs_in_manifest() const {
    std::ifstream manifest(manifest_path(folder, kWholeScope));
    std::vector<std::string> inputs;
    for (std::string line; std::getline(manifest, line);) {
      if (!is_manifest_header(line)) inputs.push_back(read_record(line).value_or(RecordSummary{}).input);
    }
    return inputs;
  }

  const std::string folder = fmt::format("{}ledger-{}/", testing::TempDir(), ::getpid());
  const std::vector<Item> items{{"a.jpg", "a"}, {"b.jpg", "b"}, {"c.jpg", "c"}};
};

TEST_F(Ledgers, TheManifestFollowsTheRunsOrderAndAnItemsLastLineCounts) {
  Ledger ledger = open(items);
  for (const std::size_t item : {2, 0, 1}) finish(ledger, items, item, "first");
  finish(ledger, items, 2, "second");
  ledger.close(true);
  EXPECT_THAT(inputs_in_manifest(), testing::ElementsAre("a.jpg", "b.jpg", "c.jpg"));
  EXPECT_EQ(open(items).earlier(2).stamp, "second");
}

TEST_F(Ledgers, AKilledRunKeepsItsWholeLinesAndLosesATornOne) {
  {
    Ledger killed = open(items);
    finish(killed, items, 0, "kept");
    finish(killed, items, 1, "torn");
  }
  const std::string journal = state_folder(folder) + "manifest.1.journal";
  std::filesystem::resize_file(journal, std::filesystem::file_size(journal) - 5);
  Ledger resumed = open(items);
  EXPECT_EQ(resumed.earlier(0).stamp, "kept");
  EXPECT_EQ(resumed.earlier(1).record, "");
  resumed.close(true);
  EXPECT_FALSE(std::filesystem::exists(journal));
}

TEST_F(Ledgers, AnAnnouncementStandsOnlyUntilItsItemsOwnLine) {
  const auto announced_and_finished = [&](std::initializer_list<std::size_t> finished, bool ends) {
    Ledger ledger = open(items);
    for (const std::size_t item : {1, 0}) ledger.announce(items[item], "");
    for (const std::size_t item : finished) finish(ledger, items, item, "done");
    if (ends) ledger.close(true);
  };
  announced_and_finished({0}, false);
  EXPECT_EQ(open(items).earlier(0).stamp, "done");
  EXPECT_THAT(std::string(open(items).earlier(1).record), HasSubstr("stopped while it was written"));
  announced_and_finished({0, 1}, true);
  EXPECT_THAT(inputs_in_manifest(), testing::ElementsAre("a.jpg", "b.jpg"));
  EXPECT_EQ(open(items).earlier(1).stamp, "done");
}

TEST_F(Ledgers, AnErrorThatEndsLikeAnAnnouncementIsAnItemsOwnLine) {
  Ledger ledger = open(items);
  ledger.append(0, "", "", failed_record(items[0], "no class the run was stopped while it was written", {}));
  finish(ledger, items, 1, "done");
  ledger.close(true);
  EXPECT_THAT(inputs_in_manifest(), testing::ElementsAre("a.jpg", "b.jpg"));
}

TEST_F(Ledgers, OverlappingRunsAddUp) {
  const auto run = [&](std::size_t item) {
    const std::span own = std::span(items).subspan(item, 1);
    Ledger ledger = open(own);
    finish(ledger, own, 0, "stamp");
    ledger.close(true);
  };
  std::array others{std::async(std::launch::async, run, 2), std::async(std::launch::async, run, 1)};
  run(0);
  for (std::future<void>& other : others) other.get();
  EXPECT_THAT(inputs_in_manifest(), testing::ElementsAre("a.jpg", "b.jpg", "c.jpg"));
}

TEST_F(Ledgers, ARunningRunsOutputsAreNotGivenToAnotherInput) {
  const Ledger running = open(items);
  const std::vector<Item> rival{{"elsewhere/b.png", "b"}};
  EXPECT_THAT([&] { std::ignore = open(rival); }, ThrowsMessage<SettingError>(HasSubstr("b.jpg")));
}

TEST_F(Ledgers, OtherSettingsAreNamedAndNeedOverwrite) {
  Ledger first = open(items);
  finish(first, items, 0, "stamp");
  first.close(true);
  const std::string other = header_with(R"({"size":"32x32","dtype":"f16"})");
  EXPECT_THAT([&] { std::ignore = open(items, other); },
              ThrowsMessage<SettingError>(HasSubstr("`size` is 64x64 there and 32x32 here")));
  EXPECT_EQ(open(items, other, true).earlier(0).record, "");
}

TEST_F(Ledgers, ASettingThatAFolderPredatesCountsAsItsDefault) {
  Ledger first = open(items);
  finish(first, items, 0, "stamp");
  first.close(true);
  EXPECT_EQ(open(items, header_with(R"({"layout":"nchw", "dtype":"f16", "size":"64x64"})")).earlier(0).stamp,
            "stamp");
  EXPECT_THAT(
      [&] { std::ignore = open(items, header_with(R"({"size":"64x64","dtype":"f16","layout":"nhwc"})")); },
      ThrowsMessage<SettingError>(HasSubstr("`layout` is nchw there and nhwc here")));
}

TEST(StoredSettings, NumbersAreComparedByValue) {
  const auto with_divisor = [](const char* number) {
    return comparable_header(header_with(fmt::format(R"({{"divisor":{}}})", number)));
  };
  EXPECT_EQ(with_divisor("128"), with_divisor("1.28e2"));
  EXPECT_NE(with_divisor("128"), with_divisor("128.5"));
}

}  // namespace
}  // namespace tensorprep::test
