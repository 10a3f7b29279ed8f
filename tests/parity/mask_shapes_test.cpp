// Shapes that become runs on the host. The pictures are those of Pillow 12.3.0.

#include <gtest/gtest.h>

#include "kernels/mask/pillow_shapes.hpp"
#include "kernels/mask/runs.hpp"
#include "tensorprep/error.hpp"
#include "tests/support/plain_fills.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {
namespace {

/// The spans must lie within the image.
Bitmap painted(std::span<const RowSpan> spans, Size size) {
  Bitmap mask(static_cast<std::size_t>(size.width) * size.height);
  for (const auto [y, begin, end] : spans) {
    EXPECT_TRUE(y >= 0 && y < size.height && begin >= 0 && end <= size.width);
    for (int x = begin; x < end; ++x) mask.at(y * size.width + x) = 1;
  }
  return mask;
}

void expect_drawing(void (*shape)(std::array<double, 4>, Size, std::vector<RowSpan>&),
                    std::array<double, 4> corners, const Drawing& want) {
  std::vector<RowSpan> spans;
  shape(corners, size_of(want), spans);
  EXPECT_EQ(to_drawing(painted(spans, size_of(want)), size_of(want)), want);
}

void expect_line(const std::vector<double>& coordinates, const Drawing& want) {
  std::vector<RowSpan> spans;
  pillow_line(coordinates, 10, size_of(want), spans);
  EXPECT_EQ(to_drawing(painted(spans, size_of(want)), size_of(want)), want);
}

TEST(MaskShapes, RectanglesIncludeTheirTruncatedCorners) {
  expect_drawing(pillow_rectangle, {1.9, 1.2, 4.9, 2.9},
                 {"......",  //
                  ".####.",  //
                  ".####.",  //
                  "......"});
  expect_drawing(pillow_rectangle, {-1e8, -1e8, -0.9, 1e8},
                 {"#..",  //
                  "#.."});
}

TEST(MaskShapes, EllipsesHavePillowsPixels) {
  expect_drawing(pillow_ellipse, {0.5, -0.5, 10.5, 9.5},
                 {"...#####....",  //
                  "..#######...",  //
                  ".#########..",  //
                  "###########.",  //
                  "###########.",  //
                  "###########.",  //
                  "###########.",  //
                  ".#########..",  //
                  "..#######...",  //
                  "...#####....",  //
                  "............"});
  expect_drawing(pillow_ellipse, {-6, 1, 11, 6},
                 {".............",  //
                  "########.....",  //
                  "###########..",  //
                  "############.",  //
                  "############.",  //
                  "###########..",  //
                  "########.....",  //
                  "............."});
  expect_drawing(pillow_ellipse, {1.1, 0.1, 1.9, 0.9}, {"..."});
  expect_drawing(pillow_ellipse, {-146444, -146444, 853556, 853556},
                 {".....###",  //
                  "....####",  //
                  "...#####",  //
                  "..######",  //
                  ".#######",  //
                  "########",  //
                  "########",  //
                  "########"});
}

TEST(MaskShapes, AnEllipseThatPillowCannotWalkIsRefused) {
  std::vector<RowSpan> spans;
  EXPECT_THROW(pillow_ellipse({0, 0, 5, kMaxEllipseSide + 1}, {9, 9}, spans), Error);
}

TEST(MaskShapes, WideLinesHavePillowsPixels) {
  expect_line({4.5, 6, 17, 9.5}, {".....................",  //
                                  ".....................",  //
                                  ".....#...............",  //
                                  ".....#####...........",  //
                                  ".....##########......",  //
                                  "....###############..",  //
                                  "....###############..",  //
                                  "....###############..",  //
                                  "....##############...",  //
                                  "...###############...",  //
                                  "...###############...",  //
                                  "...###############...",  //
                                  ".......##########....",  //
                                  "............#####....",  //
                                  "................#....",  //
                                  "....................."});
  expect_line({-3, 6, 14.5, 7.5, 2, 19}, {".....................",  //
                                          ".....................",  //
                                          ".....................",  //
                                          "################.....",  //
                                          "##################...",  //
                                          "##################...",  //
                                          "###################..",  //
                                          "###################..",  //
                                          "###################..",  //
                                          "##################...",  //
                                          "###################..",  //
                                          "##################...",  //
                                          "..###############....",  //
                                          ".###############.....",  //
                                          "###############......",  //
                                          "##############.......",  //
                                          "#############........",  //
                                          ".###########........."});
  expect_line({1.5, 1, 1, 1.5}, {"...",  //
                                 ".#.",  //
                                 "..."});
}

TEST(MaskShapes, RunsToggleWhereTheUnionOfSpansChanges) {
  for (int seed = 0; seed < case_count(300) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Size size{random.between(1, 12), random.between(1, 6)};
    std::vector<RowSpan> spans(random.between(0, 25));
    for (RowSpan& span : spans)
      span = {random.between(-1, size.height), random.between(-3, size.width),
              random.between(0, size.width + 3)};
    // An earlier object's last toggle must stay, even if this one starts at the same pixel.
    Shapes shapes{.toggles = {0, 1}};
    std::vector<std::uint32_t> want = shapes.toggles;
    for (int pixel = 0; pixel <= size.width * size.height; ++pixel) {
      const int x = pixel / size.height;
      const bool covered = x < size.width && std::ranges::any_of(spans, [&](const RowSpan& span) {
                             return span.y == pixel % size.height && span.begin <= x && x < span.end;
                           });
      if (covered != (want.size() % 2 == 1)) want.push_back(pixel);
    }
    add_runs(spans, size, shapes);
    EXPECT_EQ(shapes.toggles, want);
  }
}

}  // namespace
}  // namespace tensorprep::test
