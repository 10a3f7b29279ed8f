#include <cstdlib>
#include <map>
#include <unordered_map>

#include "kernels/image/convolve_across.cuh"
#include "kernels/image/render.hpp"
#include "kernels/image/render_patches.cuh"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kMostImagesPerLaunch = 65535;  // CUDA's limit on a grid's second dimension.

/// The encoding and every distinct plan's tables, sent to the device in one copy.
class DeviceTables {
 public:
  DeviceTables(std::span<const ImageWork> batch, const Encoding& encoding, Workspace& workspace) {
    std::vector<std::int32_t> words(sizeof(Encoding) / sizeof(std::int32_t));
    std::memcpy(words.data(), &encoding, sizeof(Encoding));
    for (const ImageWork& work : batch) {
      if (!starts_.emplace(work.plan, words.size()).second) continue;
      words.insert(words.end(), work.plan->across.entries.begin(), work.plan->across.entries.end());
      words.insert(words.end(), work.plan->down.entries.begin(), work.plan->down.entries.end());
    }
    words_ = workspace.upload(words).data();
  }

  const Encoding* encoding() const { return reinterpret_cast<const Encoding*>(words_); }

  ImageTask task(const ImageWork& work) const {
    ImageTask task = make_task(work);
    task.across.entries = words_ + starts_.at(work.plan);
    task.down.entries = task.across.entries + work.plan->across.entries.size();
    return task;
  }

 private:
  std::unordered_map<const ImagePlan*, std::size_t> starts_;
  const std::int32_t* words_ = nullptr;
};

/// A row of blocks for each task, long enough for the one that needs most threads.
template <class Task, class CountThreads>
dim3 grid_for(const std::vector<Task>& tasks, const CountThreads& count_threads) {
  unsigned most = 0;
  for (const Task& task : tasks) most = std::max<unsigned>(most, count_threads(task));
  return dim3(ceil_div<unsigned>(most, kRenderThreads), tasks.size());
}

template <class Sampler, class Element>
void launch_patches(const std::vector<ImageTask>& tasks, const Encoding* encoding, Workspace& workspace) {
  const dim3 grid = grid_for(tasks, [](const ImageTask& task) { return patch_count<Sampler>(task.canvas); });
  render_patches<Sampler, Element>
      <<<grid, kRenderThreads, 0, workspace.stream()>>>(workspace.upload(tasks).data(), encoding);
}

template <class Element>
void launch_convolutions(const std::vector<const ImageWork*>& works, std::vector<ImageTask>& tasks,
                         const Encoding* encoding, Workspace& workspace) {
  std::vector<AcrossTask> across;
  std::size_t pixels = 0;
  for (std::size_t index = 0; index < works.size(); ++index) {
    const ImagePlan& plan = *works[index]->plan;
    const AxisView down = plan.down.view();
    const int rows = down.first()[plan.picture.height - 1] + down.taps - down.first()[0];
    across.push_back({tasks[index], nullptr, down.first()[0], rows});
    pixels += static_cast<std::size_t>(rows) * plan.picture.width;
  }
  unsigned* next = workspace.allocate<unsigned>(pixels);
  for (std::size_t index = 0; index < works.size(); ++index) {
    const std::size_t width = tasks[index].picture.width;
    across[index].out = next;
    tasks[index].source = {reinterpret_cast<const std::uint8_t*>(next), across[index].rows * width * 4, width * 4, 4};
    next += across[index].rows * width;
  }
  const dim3 grid = grid_for(across, [](const AcrossTask& task) {
    return static_cast<unsigned>(task.image.picture.width) * ceil_div(task.rows, kAcrossRows);
  });
  convolve_across<<<grid, kRenderThreads, 0, workspace.stream()>>>(workspace.upload(across).data());
  launch_patches<ConvolveDownSampler, Element>(tasks, encoding, workspace);
}

int tuning() { const char* v = std::getenv("TUNE"); return v ? std::atoi(v) : 0; }

template <class Element>
void launch(Method method, const std::vector<const ImageWork*>& works, const DeviceTables& tables,
            Workspace& workspace) {
  std::vector<ImageTask> tasks;
  tasks.reserve(works.size());
  for (const ImageWork* work : works) tasks.push_back(tables.task(*work));
  if (method == Method::copy) {
    if (tuning() == 1) launch_patches<CopySampler<2>, Element>(tasks, tables.encoding(), workspace);
    else if (tuning() == 2) launch_patches<CopySampler<8>, Element>(tasks, tables.encoding(), workspace);
    else launch_patches<CopySampler<4>, Element>(tasks, tables.encoding(), workspace);
  } else if (method == Method::linear) {
    if (tuning() == 1) launch_patches<LinearSampler<2, 2>, Element>(tasks, tables.encoding(), workspace);
    else if (tuning() == 2) launch_patches<LinearSampler<4, 2>, Element>(tasks, tables.encoding(), workspace);
    else if (tuning() == 3) launch_patches<LinearSampler<4, 4>, Element>(tasks, tables.encoding(), workspace);
    else if (tuning() == 4) launch_patches<LinearSampler<2, 8>, Element>(tasks, tables.encoding(), workspace);
    else launch_patches<LinearSampler<2, 4>, Element>(tasks, tables.encoding(), workspace);
  } else if (method == Method::convolve) {
    launch_convolutions<Element>(works, tasks, tables.encoding(), workspace);
  } else {
    const dim3 grid = grid_for(tasks, [](const ImageTask& task) { return task.canvas.width * task.canvas.height; });
    render_pixels<Element>
        <<<grid, kRenderThreads, 0, workspace.stream()>>>(workspace.upload(tasks).data(), tables.encoding());
  }
  check_launch("rendering images");
}

}  // namespace

void render_images_cuda(std::span<const ImageWork> batch, const Encoding& encoding, Workspace& workspace) {
  if (batch.empty()) return;
  const DeviceTables tables(batch, encoding, workspace);
  for (std::size_t start = 0; start < batch.size(); start += kMostImagesPerLaunch) {
    std::map<Method, std::vector<const ImageWork*>> by_method;
    for (const ImageWork& work : batch.subspan(start, std::min(batch.size() - start, kMostImagesPerLaunch))) {
      by_method[work.plan->method].push_back(&work);
    }
    for (const auto& group : by_method) {
      with_element_type(encoding.dtype, [&](auto element) {
        launch<decltype(element)>(group.first, group.second, tables, workspace);
      });
    }
  }
}

}  // namespace tensorprep
