// An object costs its own area and not the image's, since an aerial picture may have thousands of small ones.
// So the CPU makes its file in less time than a whole canvas would take to come back from the GPU.

#include "kernels/mask/rasterizer.hpp"
#include "kernels/mask/runs.hpp"
#include "lib/recipes/mask/mask_task.hpp"

namespace tensorprep {
namespace {

class ObjectFilesTask : public MaskTask {
 public:
  using MaskTask::MaskTask;

  void load() override { pick_objects(); }

  void run() override {
    Rasterizer rasterizer(size_, recipe_.paint.fill);
    std::vector<RowSpan> spans;
    // Placing needs pixels. Each object is wiped from them afterwards, which costs less than clearing them
    // all.
    std::vector<std::uint8_t> canvas(rows_ ? bytes_of(size_) : 0);
    const auto fill_spans = [&](std::uint8_t value) {
      for (const RowSpan& span : spans)
        std::fill_n(&canvas[static_cast<std::size_t>(span.y) * size_.width + span.begin],
                    span.end - span.begin, value);
    };
    std::vector<Instance>& instances = report().instances.emplace();
    for (const DrawnObject& object : drawn_.objects) {
      spans.clear();
      rasterizer.append_spans(drawn_.shapes.view(), instances.size(), spans);
      instances.push_back(object.instance(tensorprep::measure(spans)));
      if (!rows_) {
        result.files.push_back({mask_info(size_), encode_spans_png(spans, size_, recipe_.png_pixels())});
        continue;
      }
      fill_spans(255);
      take_rows(placed(Bytes::borrowed(std::as_bytes(std::span(canvas)))));
      fill_spans(0);
    }
  }
};

}  // namespace

std::unique_ptr<Task> plan_object_files(const MaskRecipe& recipe, const Sample& sample,
                                        const Planning& planning) {
  return std::make_unique<ObjectFilesTask>(recipe, sample, planning);
}

}  // namespace tensorprep
