#include "lib/codecs/labels/json_pieces.hpp"

#include <gtest/gtest.h>

#include <fmt/format.h>

#include "lib/codecs/labels/coco_file.hpp"
#include "lib/files/read_file.hpp"
#include "tensorprep/error.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {
namespace {

/// Strings that look like structure, and lists that must not be cut.
constexpr std::string_view kEntries =
    R"([{"id":1,"image_id":1,"segmentation":[[1,2,3,4,5,6]],"note":"},{\"a\",\\"},
 {"image_id":2,"segmentation":{"size":[1,1],"counts":"],[\\,"},"parts":[{"id":7},{"id":8}]} , {"id":"x,y"},{"segmentation":null}])";
constexpr std::string_view kRest =
    R"("info":{"images":[{"id":5},{"id":6}],"a":"annotations"},"licenses":[{"id":1},{"id":2}],
 "images":[{"id":1,"file_name":"a,\"images\":[{.jpg"},{"id":2,"file_name":"b]},{.jpg"}],"categories":[{"id":1,"name":"é"},{"id":2}])";

/// All that was read, or the error.
std::string read_as_text(const std::string& json, std::size_t piece_bytes) try {
  const std::string padded = json + std::string(kReadPadding, '\0');
  const LabelSet coco = read_coco(Bytes::copy_of(std::span(padded)).slice(0, json.size()), piece_bytes);
  std::string text;
  for (const LabelledImage& image : coco.images) text += fmt::format("{} {}|", image.id, image.file_name);
  for (const Category& category : coco.categories) text += fmt::format("{} {}|", category.id, category.name);
  for (const LabelledObject& entry : coco.annotations)
    text += fmt::format("{} {} {}|", entry.id, entry.image, entry.outline.text);
  return text;
} catch (const Error& error) {
  return error.what();
}

const std::string& dataset() {
  static const std::string text = fmt::format(R"({{"annotations":{},{}}})", kEntries, kRest);
  return text;
}

TEST(JsonPieces, CutsOnlyBetweenImagesAndBetweenAnnotations) {
  EXPECT_EQ(cut_into_pieces(dataset(), 1).size(), 5);
  EXPECT_EQ(cut_into_pieces(kEntries, 1).size(), 4);
}

TEST(JsonPieces, AnyCutsGiveWhatTheWholeGives) {
  const std::string annotations =
      R"(1 1 [[1,2,3,4,5,6]]|2 2 {"size":[1,1],"counts":"],[\\,"}|x,y  |4  null|)";
  for (std::size_t bytes = 1; bytes <= dataset().size(); ++bytes) {
    EXPECT_EQ(read_as_text(std::string(kEntries), bytes), annotations) << bytes;
    EXPECT_EQ(read_as_text(dataset(), bytes), R"(1 a,"images":[{.jpg|2 b]},{.jpg|1 é|2 |)" + annotations)
        << bytes;
  }
}

TEST(JsonPieces, DamageGetsTheSameVerdictWhereverItIsCut) {
  Random random(1);
  for (int round = 0; round < case_count(3000); ++round) {
    std::string text = dataset();
    const int at = random.between(0, static_cast<int>(text.size()) - 1);
    text.replace(at, random.between(0, 1), random.pick({"", ",", "\"", "]", "}", "[", "{", "\\"}));
    EXPECT_EQ(read_as_text(text, random.between(1, 60)), read_as_text(text, text.size())) << text;
  }
}

}  // namespace
}  // namespace tensorprep::test
