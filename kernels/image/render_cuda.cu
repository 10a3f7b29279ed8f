#include <algorithm>
#include <unordered_map>

#include "kernels/image/convolve_horizontal.cuh"
#include "kernels/image/render.hpp"
#include "kernels/image/render_patches.cuh"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kMaxImagesPerLaunch = 65535;  // CUDA's limit on a grid's second dimension.

/// A row of blocks for each task, long enough for the one that needs most threads.
template <class Task, class CountThreads>
dim3 grid_for(std::span<const Task> tasks, const CountThreads& count_threads) {
  unsigned most = 0;
  for (const Task& task : tasks) most = std::max<unsigned>(most, count_threads(task));
  return dim3(ceil_div<unsigned>(most, kRenderThreads), tasks.size());
}

/// A batch's encoding, tables and tasks, which reach the device in one copy, and then its launches.
class Batch {
 public:
  Batch(std::span<const ImageWork> works, const Encoding& encoding, Workspace& workspace)
      : layout_(encoding.layout) {
    std::unordered_map<const ImagePlan*, std::size_t> table_offsets;
    append(&encoding, 1);
    std::size_t convolutions = 0;
    std::size_t halfway_pixels = 0;
    for (const ImageWork& work : works) {
      const ImagePlan& plan = *work.plan;
      if (table_offsets.emplace(&plan, bytes_.size()).second) {
        append(plan.horizontal.entries.data(), plan.horizontal.entries.size());
        append(plan.vertical.entries.data(), plan.vertical.entries.size());
      }
      if (plan.method != Method::convolve) continue;
      ++convolutions;
      halfway_pixels += static_cast<std::size_t>(source_rows(plan)) * plan.picture.width;
    }
    bytes_.resize(round_up(bytes_.size(), alignof(ImageTask)));
    device_ = workspace.allocate<std::byte>(bytes_.size() + works.size() * sizeof(ImageTask) +
                                            convolutions * sizeof(HorizontalTask));
    halfway_ = workspace.allocate<unsigned>(halfway_pixels);

    for (const ImageWork& work : works) add_task(work, table_offsets.at(work.plan));
    std::stable_sort(tasks_.begin(), tasks_.end(),
                     [](const ImageTask& a, const ImageTask& b) { return a.method < b.method; });
    device_tasks_ = reinterpret_cast<const ImageTask*>(device_ + append(tasks_.data(), tasks_.size()));
    device_horizontal_ =
        reinterpret_cast<const HorizontalTask*>(device_ + append(horizontal_.data(), horizontal_.size()));
    workspace.copy_to_device(device_, bytes_.data(), bytes_.size());
  }

  template <class Element>
  void launch(Stream stream) const {
    if (!horizontal_.empty()) {
      const dim3 grid = grid_for(std::span(horizontal_), [](const HorizontalTask& task) {
        return static_cast<unsigned>(task.image.picture.width) * ceil_div(task.rows, kHorizontalRows);
      });
      convolve_horizontal<<<grid, kRenderThreads, 0, stream>>>(device_horizontal_);
    }
    for (auto first = tasks_.begin(); first != tasks_.end();) {
      const auto last = std::find_if(first, tasks_.end(),
                                     [&](const ImageTask& task) { return task.method != first->method; });
      launch_method<Element>({first, last}, stream);
      first = last;
    }
    check_launch("rendering images");
  }

 private:
  static int source_rows(const ImagePlan& plan) {
    const AxisView vertical = plan.vertical.view();
    return vertical.first()[plan.picture.height - 1] + vertical.taps - vertical.first()[0];
  }

  /// Returns the values' offset.
  template <class T>
  std::size_t append(const T* values, std::size_t count) {
    const std::size_t offset = bytes_.size();
    bytes_.append(reinterpret_cast<const char*>(values), count * sizeof(T));
    return offset;
  }

  void add_task(const ImageWork& work, std::size_t table_offset) {
    ImageTask& task = tasks_.emplace_back(make_task(work));
    task.horizontal.entries = reinterpret_cast<const std::int32_t*>(device_ + table_offset);
    task.vertical.entries = task.horizontal.entries + work.plan->horizontal.entries.size();
    if (task.method != Method::convolve) return;
    const std::size_t width = task.picture.width;
    const int rows = source_rows(*work.plan);
    horizontal_.push_back({task, halfway_, work.plan->vertical.view().first()[0], rows});
    task.source = {reinterpret_cast<const std::uint8_t*>(halfway_), rows * width * 4, width * 4, 4};
    halfway_ += rows * width;
  }

  const ImageTask* on_device(std::span<const ImageTask> tasks) const {
    return device_tasks_ + (tasks.data() - tasks_.data());
  }
  const Encoding* device_encoding() const { return reinterpret_cast<const Encoding*>(device_); }

  template <class Sampler, class Element>
  void launch_patches(std::span<const ImageTask> tasks, Stream stream) const {
    const dim3 grid =
        grid_for(tasks, [](const ImageTask& task) { return patch_count<Sampler>(task.canvas); });
    const std::size_t shared =
        layout_ == Layout::nhwc ? PatchStore<Element, Sampler::kPixels>::kExchangeBytes : 0;
    render_patches<Sampler, Element>
        <<<grid, kRenderThreads, shared, stream>>>(on_device(tasks), device_encoding());
  }

  template <class Element>
  void launch_method(std::span<const ImageTask> tasks, Stream stream) const {
    const Method method = tasks.front().method;
    if (method == Method::copy) return launch_patches<CopySampler, Element>(tasks, stream);
    if (method == Method::linear) return launch_patches<LinearSampler, Element>(tasks, stream);
    if (method == Method::convolve) return launch_patches<ConvolveVerticalSampler, Element>(tasks, stream);
    const dim3 grid =
        grid_for(tasks, [](const ImageTask& task) { return task.canvas.width * task.canvas.height; });
    render_pixels<Element><<<grid, kRenderThreads, 0, stream>>>(on_device(tasks), device_encoding());
  }

  Layout layout_;
  std::string bytes_;
  std::vector<ImageTask> tasks_;
  std::vector<HorizontalTask> horizontal_;
  std::byte* device_ = nullptr;
  unsigned* halfway_ = nullptr;
  const ImageTask* device_tasks_ = nullptr;
  const HorizontalTask* device_horizontal_ = nullptr;
};

}  // namespace

ImageLaunch prepare_images_cuda(std::span<const ImageWork> batch, const Encoding& encoding,
                                Workspace& workspace) {
  std::vector<Batch> parts;
  for (std::size_t start = 0; start < batch.size(); start += kMaxImagesPerLaunch)
    parts.emplace_back(batch.subspan(start, std::min(batch.size() - start, kMaxImagesPerLaunch)), encoding,
                       workspace);
  return [parts = std::move(parts), dtype = encoding.dtype](Stream stream) {
    for (const Batch& part : parts)
      with_element_type(dtype, [&](auto element) { part.launch<decltype(element)>(stream); });
  };
}

}  // namespace tensorprep
