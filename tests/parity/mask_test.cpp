#include "kernels/mask/masks.hpp"

#include <cmath>
#include <numeric>

#include "kernels/mask/shapes.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/plain_fills.hpp"
#include "tests/support/plain_masks.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {
namespace {

/// Rings that cross themselves and leave the image, often with vertices on ties of the fine grid.
std::vector<Ring> random_rings(Random& random, Size size) {
  std::vector<Ring> rings(random.pick({0, 1, 1, 1, 1, 2, 5}));
  for (Ring& ring : rings) {
    const double reach = random.pick({0.05, 0.3, 0.8, 4.0});
    const double grain = random.pick({1.0, 2.0, 10.0, 100.0, 1e9});
    const std::array centre{random.real(0, 1), random.real(0, 1)};
    ring.resize(std::size_t{2} * random.between(1, random.pick({4, 12, 80})));
    for (std::size_t at = 0; at < ring.size(); ++at) {
      ring[at] = std::round((centre[at % 2] + random.real(-reach, reach)) *
                            (at % 2 == 0 ? size.width : size.height) * grain) /
                 grain;
    }
    // A vertex that comes again makes an edge of no length, a closed ring, or a corner of distant edges.
    while (random.one_in(3)) {
      const std::size_t vertex = random.between(0, static_cast<int>(ring.size() / 2) - 1);
      ring.insert(ring.end(), {ring[2 * vertex], ring[2 * vertex + 1]});
    }
  }
  return rings;
}

void add_rings(Shapes& shapes, const std::vector<Ring>& rings, Size size) {
  for (const Ring& ring : rings) {
    shapes.coordinates.insert(shapes.coordinates.end(), ring.begin(), ring.end());
    shapes.ring_starts.push_back(static_cast<std::uint32_t>(shapes.coordinates.size() / 2));
  }
  shapes.end_object(size);
}

Bitmap add_random_runs(Random& random, Shapes& shapes, Size size) {
  Bitmap mask(static_cast<std::size_t>(size.width) * size.height);
  const int longest = random.pick({3, 40, 3 * size.height});
  const int pixels = size.width * size.height;
  for (int start = random.between(0, longest); start < pixels;) {
    const int end = std::min(pixels, start + random.between(1, longest));
    shapes.toggles.insert(shapes.toggles.end(),
                          {static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(end)});
    for (int at = start; at < end; ++at) mask[at % size.height * size.width + at / size.height] = 1;
    start = end + random.between(1, 2 * longest);
  }
  shapes.end_object(size);
  return mask;
}

constexpr std::array kFills{Fill::pycocotools, Fill::pillow, Fill::opencv};

struct SceneBatch {
  PaintPlan plan;
  Shapes shapes;
  std::vector<Layer> layers;
  std::vector<Bitmap> bitmaps;
  std::vector<Scene> scenes;

  void add_scene(Size size, const std::vector<Ring>& rings) {
    add_rings(shapes, rings, size);
    bitmaps.push_back(plain_fill(rings, size, plan.fill));
    layers.push_back({shapes.object_count() - 1, 1});
    scenes.push_back({size, {shapes.object_count() - 1, shapes.object_count()}});
  }

  void add_random_scene(Random& random) {
    const int most = random.pick({5, 70, 200});
    const Size size{random.pick({64, random.between(1, most), random.between(1, most)}),
                    random.between(1, most)};
    const std::uint32_t first = shapes.object_count();
    for (int count = random.between(0, random.pick({1, 6, 6, 45})); count > 0; --count) {
      const std::vector<Ring> rings = random_rings(random, size);
      const bool as_runs = random.one_in(6);
      if (!as_runs) add_rings(shapes, rings, size);
      bitmaps.push_back(as_runs ? add_random_runs(random, shapes, size) : plain_fill(rings, size, plan.fill));
      layers.push_back({shapes.object_count() - 1,
                        static_cast<std::uint16_t>(random.between(1, plan.contested_value)),
                        random.one_in(7)});
    }
    scenes.push_back({size, {first, shapes.object_count()}});
  }

  /// Decides each pixel alone, from the layers that cover it.
  std::vector<std::uint8_t> plain_paint(const Scene& scene, std::vector<LayerResult>& results) const {
    for (std::uint32_t layer = scene.layers.begin; layer < scene.layers.end; ++layer) {
      results[layer].area = std::accumulate(bitmaps[layer].begin(), bitmaps[layer].end(), 0);
      results[layer].box = plain_box(bitmaps[layer], scene.size);
    }
    const auto rank = [&](std::uint32_t layer) {
      return std::pair(layers[layer].underlay,
                       plan.stacking == Stacking::smallest_on_top ? results[layer].area : 0);
    };
    std::vector<std::uint8_t> canvas;
    for (int pixel = 0; pixel < scene.size.width * scene.size.height; ++pixel) {
      std::optional<std::uint32_t> top;
      int claims = 0;
      for (std::uint32_t layer = scene.layers.begin; layer < scene.layers.end; ++layer) {
        if (bitmaps[layer][pixel] == 0) continue;
        claims += layers[layer].underlay ? 0 : 1;
        if (!top || rank(layer) <= rank(*top)) top = layer;
      }
      int value = plan.background;
      if (plan.stacking == Stacking::contested && claims > 1) {
        value = plan.contested_value;
      } else if (top) {
        value = layers[*top].value;
        results[*top].visible = 1;
      }
      for (int byte = 0; byte < plan.pixel_bytes; ++byte) canvas.push_back(value >> 8 * byte);
    }
    return canvas;
  }
};

class Masks : public BackendTest {
 protected:
  /// Returns the layers' results.
  std::vector<LayerResult> expect_plain_result(SceneBatch& batch) {
    next_case();
    std::vector<LayerResult> want_results(batch.layers.size());
    std::vector<std::vector<std::uint8_t>> want;
    std::vector<std::vector<std::uint8_t>> got(batch.scenes.size());
    for (Scene& scene : batch.scenes) {
      std::vector<std::uint8_t>& canvas = got[want.size()];
      canvas.resize(want.emplace_back(batch.plain_paint(scene, want_results)).size(), 0xa5);
      scene.out = place(canvas).data();
    }
    std::vector<LayerResult> results(batch.layers.size(), {77, 77, {7, 7, 7, 7}});
    const std::span<LayerResult> placed = place(results);
    if (on_gpu())
      paint_scenes_cuda(on_device(batch.shapes.view(), workspace()), batch.layers, batch.scenes, batch.plan,
                        placed.data(), workspace());
    for (std::size_t index = 0; index < got.size(); ++index) {
      if (!on_gpu())
        paint_scene_cpu(batch.shapes.view(), batch.layers, batch.scenes[index], batch.plan, placed);
      fetch(std::span(static_cast<std::uint8_t*>(batch.scenes[index].out), got[index].size()), got[index]);
      EXPECT_TRUE(same_bytes(got[index], want[index])) << "scene " << index;
    }
    fetch(placed, results);
    EXPECT_TRUE(same_bytes(results, want_results));
    return results;
  }
};

TEST_P(Masks, ScenesEqualThePlainLoop) {
  for (int seed = 0; seed < case_count(360) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    SceneBatch batch{{1 + seed % 2, static_cast<Stacking>(seed % 3),
                      static_cast<std::uint16_t>(seed % 2 == 0 ? 0xff : 0xffff), kFills[seed / 6 % 3]}};
    if (random.one_in(2)) batch.plan.background = random.between(1, batch.plan.contested_value);
    for (int count = random.between(1, 4); count > 0; --count) batch.add_random_scene(random);
    expect_plain_result(batch);
  }
}

TEST_P(Masks, WorkedExamplesHavePycocotoolsAreas) {
  SceneBatch batch;
  batch.add_scene({22, 22},
                  {{11.1, 29.1, 43.1, 37.8, -10.3, -20.1}});  // 309 if a product and a sum are fused.
  batch.add_scene({22, 22}, {{0, 0, 0, 9, 9, 9, 9, 0}});
  batch.add_scene({22, 22}, {{2.6, 2.6, 7.6, 2.6, 7.6, 7.6, 2.6, 7.6}});
  batch.add_scene({22, 22}, {{1, 1, 9, 1, 9, 9, 1, 9}, {3, 3, 7, 3, 7, 7, 3, 7}});
  const std::vector<LayerResult> results = expect_plain_result(batch);
  EXPECT_EQ((std::vector{results[0].area, results[1].area, results[2].area, results[3].area}),
            (std::vector{308U, 81U, 25U, 64U}));
}

TEST_P(Masks, NothingCapsVerticesPerimeterOrSize) {
  Ring star;
  for (int vertex = 0; vertex < 20000; ++vertex) {
    const double radius = vertex % 2 == 0 ? 240 : 225;
    star.insert(star.end(),
                {250 + radius * std::cos(vertex * 0.00031416), 150 + radius * std::sin(vertex * 0.00031416)});
  }
  for (const Fill fill : kFills) {
    SceneBatch batch{{.fill = fill}};
    batch.add_scene({500, 300}, {star});
    batch.add_scene({70000, 3}, {{-5, -1, 69990.5, 1.2, 40000, 3.7}});
    batch.add_scene({40, 50}, {{3, 4, 1e6, 9e5, -2e5, 1e6}});
    expect_plain_result(batch);
  }
}

/// Out there, Pillow's f32 crossings miss their vertices by several pixels, and OpenCV clips most edges.
TEST_P(Masks, DistantVerticesEqualThePlainLoop) {
  for (const Fill fill : {Fill::pillow, Fill::opencv}) {
    Random random(7);
    SceneBatch batch{{.fill = fill}};
    for (int count = case_count(500); count > 0; --count) {
      Ring ring(std::size_t{2} * random.between(2, 6));
      for (double& coordinate : ring)
        coordinate =
            random.one_in(4) ? random.real(-1e8, 1e8) / random.pick({1, 1, 1000}) : random.real(-2, 70);
      batch.add_scene({70, 40}, {ring});
    }
    expect_plain_result(batch);
  }
}

/// The pictures are those of Pillow 12.3.0 and OpenCV 4.14.
TEST_P(Masks, WorkedExamplesHaveTheLibrariesPixels) {
  struct Example {
    Fill fill;
    Ring ring;
    Drawing drawing;
  };
  const std::vector<Example> examples{
      // Each sharp corner reaches to the next row.
      {Fill::pillow,
       {0.9, 0.9, 15, 2, 1, 4, 9.5, 2.2},
       {"#####...........",  //
        ".....###........",  //
        ".........#######",  //
        ".....####.......",  //
        ".####..........."}},
      {Fill::opencv,
       {0.9, 0.9, 15, 2, 1, 4, 9.5, 2.2},
       {"####............",  //
        "...#########....",  //
        ".......#########",  //
        "....########....",  //
        ".####..........."}},
      // Two vertices give dots, or a line.
      {Fill::pillow,
       {1, 0, 10, 2},
       {".#####......",  //
        "............",  //
        ".......####."}},
      {Fill::opencv,
       {1, 0, 10, 2},
       {".###........",  //
        "....####....",  //
        "........###."}},
      // This ring crosses itself, and leaves the image on three sides.
      {Fill::pillow,
       {-6, -2, 14, 5, 13, -1, -0.9, 4.5, -9, 3},
       {"#.........##",  //
        "####....####",  //
        "############",  //
        "####....####",  //
        "#..........#",  //
        "............"}},
      {Fill::opencv,
       {-6, -2, 14, 5, 13, -1, -0.9, 4.5, -9, 3},
       {"##........##",  //
        "#####..#####",  //
        "############",  //
        "#####..#####",  //
        "##........##",  //
        "............"}},
  };
  for (const auto& [fill, ring, drawing] : examples) {
    SceneBatch batch{{.fill = fill}};
    batch.add_scene(size_of(drawing), {ring});
    EXPECT_EQ(to_drawing(batch.bitmaps[0], size_of(drawing)), drawing);
    expect_plain_result(batch);
  }
}

TEST_P(Masks, TargetsEqualThePlainLoop) {
  for (int seed = 0; seed < case_count(100) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    next_case();
    Random random(seed);
    const TargetSettings settings{random.pick({1, 14, 28, 28, 32, 33, 56, 64, 112}),
                                  static_cast<TargetRule>(seed % 2)};
    Shapes shapes;
    std::vector<std::vector<Ring>> objects(random.between(1, 12));
    for (std::vector<Ring>& rings : objects)
      add_rings(shapes, rings = random_rings(random, {60, 40}), {60, 40});
    std::vector<std::uint32_t> chosen(seed % 3 == 0 ? 0 : random.between(1, 20));
    for (std::uint32_t& object : chosen) object = random.between(0, static_cast<int>(objects.size()) - 1);
    std::vector<float> corners;
    std::vector<float> want;
    for (std::size_t box = 0; box < (chosen.empty() ? objects.size() : chosen.size()); ++box) {
      for (int axis = 0; axis < 2; ++axis) corners.push_back(static_cast<float>(random.real(-5, 35)));
      for (int axis = 0; axis < 2; ++axis)
        corners.push_back(corners[4 * box + axis] +
                          static_cast<float>(random.one_in(60) ? random.real(-1, 1) : random.real(3, 50)));
      const Bitmap target =
          plain_target(objects[chosen.empty() ? box : chosen[box]], std::span(corners).last(4), settings);
      want.insert(want.end(), target.begin(), target.end());
    }

    const Shapes before = shapes;
    const PolygonsView polygons = random.one_in(3)
                                      ? shapes.view().polygons
                                      : PolygonsView{place(shapes.coordinates), place(shapes.ring_starts),
                                                     place(shapes.object_starts), memory()};
    const BoxesView boxes =
        random.one_in(3) ? BoxesView{corners, chosen} : BoxesView{place(corners), place(chosen), memory()};
    std::vector<float> got(want.size(), -1);
    const std::span<float> out = place(got);
    on_gpu() ? draw_targets(polygons, boxes, settings, out, scratch(), stream())
             : draw_targets(polygons, boxes, settings, out);
    fetch(out, got);
    EXPECT_TRUE(same_bytes(got, want));
    if (polygons.memory == Memory::device)
      fetch(std::span(const_cast<double*>(polygons.coordinates.data()), polygons.coordinates.size()),
            shapes.coordinates);
    EXPECT_EQ(shapes.coordinates, before.coordinates);
  }
}

TEST_P(Masks, TargetsOfRunsSampleCellCentres) {
  Random random(5);
  const Size size{37, 29};
  const TargetPlan plan{40};
  Shapes shapes;
  const Bitmap mask = add_random_runs(random, shapes, size);
  const std::vector<float> corners{-4, 3, 46, 23};
  std::vector<float> want;
  for (int cell = 0; cell < plan.size * plan.size; ++cell) {
    const int row = cell / plan.size;
    const auto x = static_cast<int>(std::floor(-4 + (cell % plan.size + 0.5) * 1.25));
    const auto y = static_cast<int>(std::floor(3 + (row + 0.5) * 0.5));
    want.push_back(x >= 0 && x < size.width && mask[y * size.width + x] != 0 ? 1 : 0);
  }
  std::vector<float> got(want.size(), -1);
  const std::span<float> out = place(got);
  if (on_gpu()) {
    draw_targets_cuda(on_device(shapes.view(), workspace()), on_device(BoxesView{corners}, workspace()), plan,
                      out.data(), workspace());
  } else {
    draw_targets_cpu(shapes.view(), {corners}, {0, 1}, plan, out.data());
  }
  fetch(out, got);
  EXPECT_TRUE(same_bytes(got, want));
}

INSTANTIATE_TEST_SUITE_P(Parity, Masks, testing::ValuesIn(all_backends()), backend_name);

}  // namespace
}  // namespace tensorprep::test
