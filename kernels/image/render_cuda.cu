#include <algorithm>
#include <unordered_map>

#include "kernels/image/render.hpp"
#include "kernels/image/render_groups.cuh"
#include "kernels/image/resize_horizontal.cuh"
#include "kernels/image/small_window_samplers.cuh"
#include "kernels/image/yuv_samplers.cuh"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kMaxImagesPerLaunch = 65535;  // CUDA's limit on a grid's second dimension.

/// A row of blocks for each task, long enough for the one that needs most threads.
template <class Task, class CountThreads>
dim3 grid_for(std::span<const Task> tasks, const CountThreads& count_threads) {
  unsigned max_threads = 0;
  for (const Task& task : tasks) max_threads = std::max<unsigned>(max_threads, count_threads(task));
  return dim3(ceil_div<unsigned>(max_threads, kRenderThreads), tasks.size());
}

/// Which kernels write a picture's tensor. The routes of two passes come first, so that in a sorted batch a
/// task and its horizontal pass have one index.
enum class Route {
  convolve_in_passes,
  real_in_passes,
  yuv_convolve_in_passes,
  yuv_real_in_passes,
  copy,
  linear,
  cubic,
  convolve_2,
  convolve_4,
  real_2,
  real_4,
  plain,
  yuv_pick,
  yuv_linear,
  yuv_plain
};

Route yuv_route_of(Method method, int taps) {
  switch (method) {
    case Method::copy: return Route::yuv_pick;
    case Method::linear: return taps == 1 ? Route::yuv_pick : Route::yuv_linear;
    case Method::convolve: return Route::yuv_convolve_in_passes;
    case Method::real: return Route::yuv_real_in_passes;
    default: return Route::yuv_plain;
  }
}

Route route_of(const ImageWork& work) {
  const ImagePlan& plan = *work.plan;
  const int taps = std::max(plan.horizontal.taps, plan.vertical.taps);
  if (work.yuv) return yuv_route_of(plan.method, taps);
  const auto by_taps = [&](Route two, Route four, Route more) {
    return taps <= 2 ? two : taps <= kSmallWindow ? four : more;
  };
  switch (plan.method) {
    case Method::copy: return Route::copy;
    case Method::linear: return Route::linear;
    case Method::cubic: return Route::cubic;
    case Method::convolve: return by_taps(Route::convolve_2, Route::convolve_4, Route::convolve_in_passes);
    case Method::real: return by_taps(Route::real_2, Route::real_4, Route::real_in_passes);
    case Method::real_float: return Route::real_in_passes;
    default: return Route::plain;
  }
}

/// The words that a pixel takes between two passes, or 0 if the work runs in one.
int halfway_words(const ImageWork& work) {
  if (route_of(work) > Route::yuv_real_in_passes) return 0;
  return work.plan->method == Method::convolve ? LevelsBetween::kWordsPerPixel
                                               : FloatsBetween::kWordsPerPixel;
}

/// A batch's encoding, tables, `YuvRows` and tasks, which reach the device in one copy, and then its
/// launches.
class Batch {
 public:
  Batch(std::span<const ImageWork> works, const Encoding& encoding, Workspace& workspace)
      : layout_(encoding.layout), has_patches_(encoding.patches.size != 0) {
    std::unordered_map<const ImagePlan*, std::size_t> table_offsets;
    append(&encoding, 1);
    std::size_t first_passes = 0;
    std::size_t halfway_size = 0;
    for (const ImageWork& work : works) {
      const ImagePlan& plan = *work.plan;
      if (table_offsets.emplace(&plan, bytes_.size()).second) {
        append(plan.horizontal.entries.data(), plan.horizontal.entries.size());
        append(plan.vertical.entries.data(), plan.vertical.entries.size());
      }
      if (halfway_words(work) == 0) continue;
      ++first_passes;
      halfway_size += static_cast<std::size_t>(source_rows(plan)) * plan.picture.width * halfway_words(work);
    }
    bytes_.resize(round_up(bytes_.size(), alignof(ImageTask)));
    const std::size_t yuv_works =
        std::ranges::count_if(works, [](const ImageWork& work) { return work.yuv.has_value(); });
    device_ = workspace.allocate<std::byte>(bytes_.size() + yuv_works * sizeof(YuvRows) +
                                            works.size() * sizeof(ImageTask) +
                                            first_passes * sizeof(HorizontalTask));
    halfway_ = workspace.allocate<unsigned>(halfway_size);

    std::vector<ImageWork> sorted(works.begin(), works.end());
    std::stable_sort(sorted.begin(), sorted.end(),
                     [](const ImageWork& a, const ImageWork& b) { return route_of(a) < route_of(b); });
    for (const ImageWork& work : sorted) add_task(work, table_offsets.at(work.plan));
    device_tasks_ = reinterpret_cast<const ImageTask*>(device_ + append(tasks_.data(), tasks_.size()));
    device_horizontal_ =
        reinterpret_cast<const HorizontalTask*>(device_ + append(horizontal_.data(), horizontal_.size()));
    workspace.copy_to_device(device_, bytes_.data(), bytes_.size());
  }

  template <class Element>
  void launch(Stream stream) const {
    for (auto first = routes_.begin(); first != routes_.end();) {
      const auto last = std::upper_bound(first, routes_.end(), *first);
      launch_route<Element>(*first, std::span(tasks_).subspan(first - routes_.begin(), last - first), stream);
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
    routes_.push_back(route_of(work));
    ImageTask& task = tasks_.emplace_back(make_task(work));
    task.horizontal.entries = reinterpret_cast<const std::int32_t*>(device_ + table_offset);
    task.vertical.entries = task.horizontal.entries + work.plan->horizontal.entries.size();
    if (work.yuv) {
      const YuvRows yuv = work.planned_yuv();
      task.yuv = reinterpret_cast<const YuvRows*>(device_ + append(&yuv, 1));
    }
    const std::size_t row_words = static_cast<std::size_t>(task.picture.width) * halfway_words(work);
    if (row_words == 0) return;
    const int rows = source_rows(*work.plan);
    horizontal_.push_back({task, halfway_, work.plan->vertical.view().first()[0], rows});
    task.source = {reinterpret_cast<const std::uint8_t*>(halfway_), rows * row_words * 4, row_words * 4, 4};
    task.yuv = nullptr;
    halfway_ += rows * row_words;
  }

  const ImageTask* on_device(std::span<const ImageTask> tasks) const {
    return device_tasks_ + (tasks.data() - tasks_.data());
  }
  const Encoding* device_encoding() const { return reinterpret_cast<const Encoding*>(device_); }

  template <class Sampler, class Element, class Store>
  void launch_with_store(std::span<const ImageTask> tasks, Stream stream) const {
    const dim3 grid =
        grid_for(tasks, [](const ImageTask& task) { return group_count<Sampler>(task.canvas); });
    const std::size_t shared = layout_ == Layout::nhwc ? Store::kExchangeBytes : 0;
    render_groups<Sampler, Element, Store>
        <<<grid, kRenderThreads, shared, stream>>>(on_device(tasks), device_encoding());
  }

  template <class Sampler, class Element>
  void launch_groups(std::span<const ImageTask> tasks, Stream stream) const {
    if (has_patches_)
      return launch_with_store<Sampler, Element, PatchStore<Element, Sampler::kPixels>>(tasks, stream);
    launch_with_store<Sampler, Element, CanvasStore<Element, Sampler::kPixels>>(tasks, stream);
  }

  template <class Between, bool kYuv, class Element>
  void launch_passes(std::span<const ImageTask> tasks, Stream stream) const {
    const std::size_t first = tasks.data() - tasks_.data();
    const dim3 grid =
        grid_for(std::span(horizontal_).subspan(first, tasks.size()), [](const HorizontalTask& task) {
          return static_cast<unsigned>(task.image.picture.width) * ceil_div(task.rows, kHorizontalRows);
        });
    resize_horizontal<Between, kYuv><<<grid, kRenderThreads, 0, stream>>>(device_horizontal_ + first);
    launch_groups<typename Between::VerticalSampler, Element>(tasks, stream);
  }

  template <class Element>
  void launch_route(Route route, std::span<const ImageTask> tasks, Stream stream) const {
    const auto with = [&](auto sampler) { launch_groups<decltype(sampler), Element>(tasks, stream); };
    if (route == Route::copy) return with(CopySampler{});
    if (route == Route::linear) return with(LinearSampler{});
    if (route == Route::cubic) return with(SmallWindowSampler<CubicArithmetic, 4>{});
    if (route == Route::convolve_2) return with(SmallWindowSampler<ConvolveArithmetic, 2>{});
    if (route == Route::convolve_4) return with(SmallWindowSampler<ConvolveArithmetic, 4>{});
    if (route == Route::convolve_in_passes)
      return launch_passes<LevelsBetween, false, Element>(tasks, stream);
    if (route == Route::yuv_pick) return with(YuvPickSampler{});
    if (route == Route::yuv_linear) return with(YuvLinearSampler{});
    if (route == Route::yuv_convolve_in_passes)
      return launch_passes<LevelsBetween, true, Element>(tasks, stream);
    if constexpr (sizeof(Element) > 1) {
      if (route == Route::real_2) return with(SmallWindowSampler<RealArithmetic, 2>{});
      if (route == Route::real_4) return with(SmallWindowSampler<RealArithmetic, 4>{});
      if (route == Route::real_in_passes) return launch_passes<FloatsBetween, false, Element>(tasks, stream);
      if (route == Route::yuv_real_in_passes)
        return launch_passes<FloatsBetween, true, Element>(tasks, stream);
    }
    const dim3 grid =
        grid_for(tasks, [](const ImageTask& task) { return task.canvas.width * task.canvas.height; });
    const auto kernel =
        route == Route::yuv_plain ? render_pixels<Element, true> : render_pixels<Element, false>;
    kernel<<<grid, kRenderThreads, 0, stream>>>(on_device(tasks), device_encoding());
  }

  Layout layout_;
  bool has_patches_;
  std::string bytes_;
  std::vector<Route> routes_;  // Of each task, in ascending order.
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
