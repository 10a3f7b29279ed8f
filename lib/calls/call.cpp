#include "lib/calls/call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kernels/runtime/device.hpp"
#include "lib/runs/target_rows.hpp"
#include "lib/sinks/manifest.hpp"
#include "lib/sinks/report_json.hpp"

namespace tensorprep {
namespace {

std::string describe(const Tensor& tensor) {
  return fmt::format(
      "{} {} on {}", shape_text(tensor.shape), info_of(tensor.element).name,
      tensor.device.memory == Memory::host ? "cpu" : fmt::format("cuda:{}", tensor.device.index));
}

/// Gives the caller's memory where there is some, and otherwise the pool's.
Allocator allocator_of(const Call& call, BatchMaker& maker) {
  const std::vector<std::string>& names = call.recipe->layout.arrays;
  for (const Tensor& given : call.out) {
    require<SettingError>(std::ranges::count(names, given.name) != 0, "`out` has '{}', and the arrays are {}",
                          given.name, fmt::join(names, ", "));
  }
  if (call.out.empty()) return nullptr;
  if (maker.device().memory == Memory::device)
    maker.on_gpu_thread([](GpuLanes& /*gpu*/) { synchronize_default_stream(); });
  // Only there can the caller not know the number of rows.
  const bool may_have_more_rows = call.skips_failed || std::ranges::count(names, "coords") != 0;
  return [&call, &maker, may_have_more_rows](const Tensor& wanted) {
    const auto given = std::ranges::find(call.out, wanted.name, &Tensor::name);
    if (given == call.out.end()) return maker.allocate(wanted.bytes);
    Tensor used = *given;
    if (may_have_more_rows && !used.shape.empty()) used.shape[0] = std::min(used.shape[0], wanted.shape[0]);
    // NumPy has no bf16, so its bits go into u16.
    if (wanted.element == Element::bf16 && used.element == Element::u16) used.element = Element::bf16;
    require<SettingError>(describe(used) == describe(wanted), "`out` is {}, and {} needs {}",
                          describe(*given), wanted.name, describe(wanted));
    return given->data;
  };
}

/// Keeps the outcomes of the pass that finds the targets' rows.
class SurveySink : public Sink {
 public:
  explicit SurveySink(TargetRows& rows) : rows_(rows) {}

  void commit(Outcome& outcome) override {
    rows_.add(outcome.result);
    outcomes.push_back(std::move(outcome));
  }

  std::vector<Outcome> outcomes;

 private:
  TargetRows& rows_;
};

/// Opens the samples of a call only as they are needed, since each holds its annotation file in memory.
class CallSource : public Source {
 public:
  explicit CallSource(const Call& call) : call_(call) {}

  std::optional<Sample> next() override {
    if (next_ == call_.indices.size()) return std::nullopt;
    return call_.data.sample(call_.indices[next_++], never_stop);
  }

 private:
  const Call& call_;
  std::size_t next_ = 0;
};

std::optional<MadeBatch> make_targets(const Call& call, const BatchOrder& order, BatchMaker& maker) {
  CallSource images(call);
  SurveySink survey(*call.data.targets);
  maker.pipeline().run(
      {images, [&](std::size_t /*index*/, const Sample& image) { return call.recipe->plan(image, {}); },
       survey});
  if (survey.outcomes.size() < call.indices.size()) return std::nullopt;
  for (const Outcome& image : survey.outcomes)
    require(image.error.empty() || call.skips_failed, "{}: {}", order.stack->label_of(image.index),
            image.error);

  const TargetRows::SecondPass pass = call.data.targets->second_pass();
  std::vector<WaitingSample> blocks;
  while (std::optional<Sample> block = pass.blocks->next()) blocks.push_back({std::move(*block)});
  std::optional<MadeBatch> batch =
      maker.make({*pass.recipe, blocks, order.allocator,
                  StackRules{[](std::size_t /*block*/) { return "the targets"; }}});
  if (!batch) return std::nullopt;
  for (const Array& array : blocks.empty() ? pass.arrays : std::vector<Array>())
    batch->tensors.push_back(maker.tensor_of(array));
  batch->outcomes = std::move(survey.outcomes);
  return batch;
}

/// Makes the pictures' batch and that of their masks, with the same samples in both.
std::optional<MadeBatch> make_with_masks(const Call& call, const BatchOrder& order, BatchMaker& maker,
                                         CallResult& result) {
  require<SettingError>(std::ranges::count(order.recipe.layout.arrays, "mask") == 0,
                        "two arrays are named mask");
  const auto label_of = [&](std::size_t sample) {
    return order.samples[sample].sample.error.empty() ? call.masks->item(call.indices[sample]).label()
                                                      : result.items[sample].label();
  };
  const auto make_masks = [&] {
    std::vector<WaitingSample> samples;
    for (const WaitingSample& picture : order.samples)
      samples.push_back({call.masks->sample(call.indices[samples.size()], picture.sample)});
    return maker.make({*call.mask_recipe, samples, nullptr, StackRules{label_of, call.skips_failed}});
  };
  const auto failures = [](const MadeBatch& batch) {
    return std::ranges::count_if(batch.outcomes,
                                 [](const Outcome& outcome) { return !outcome.error.empty(); });
  };
  std::optional<MadeBatch> masks = make_masks();
  if (!masks) return std::nullopt;
  for (const Outcome& mask : masks->outcomes) {
    std::string& error = order.samples[mask.index].sample.error;
    if (error.empty() && !mask.error.empty()) error = fmt::format("{}: {}", label_of(mask.index), mask.error);
  }
  std::optional<MadeBatch> pictures = maker.make(order);
  // The maker has marked the samples whose pictures failed only as they were decoded.
  if (pictures && failures(*pictures) != failures(*masks)) masks = make_masks();
  if (!pictures || !masks) return std::nullopt;
  require(failures(*pictures) == failures(*masks), "the labels of a batch changed while it was made");
  for (Outcome& mask : masks->outcomes) {
    std::ranges::move(mask.result.warnings,
                      std::back_inserter(pictures->outcomes[mask.index].result.warnings));
    result.mask_reports.push_back(std::move(mask.result.report));
  }
  std::ranges::move(masks->tensors, std::back_inserter(pictures->tensors));
  return pictures;
}

void add_loader_arrays(const Call& call, BatchMaker& maker, CallResult& result) {
  std::vector<std::int64_t> indices;
  std::vector<std::int64_t> labels;
  for (const Outcome& outcome : result.batch.outcomes) {
    if (!outcome.error.empty()) continue;
    const auto* const image = std::get_if<ImageReport>(&outcome.result.report);
    const std::size_t entries = image != nullptr ? image->pictures : 1;
    indices.insert(indices.end(), entries, static_cast<std::int64_t>(call.indices[outcome.index]));
    labels.insert(labels.end(), entries, result.items[outcome.index].class_number.value_or(0));
  }
  const auto add = [&](const std::string& name, std::span<const std::int64_t> values) {
    require<SettingError>(std::ranges::count(call.recipe->layout.arrays, name) == 0,
                          "two arrays are named {}", name);
    result.batch.tensors.push_back(maker.tensor_of(
        {{name, Element::i64, {std::ssize(values)}}, Bytes::borrowed(std::as_bytes(values))}));
  };
  add("index", indices);
  if (call.data.has_classes) add("labels", labels);
}

}  // namespace

Json CallResult::records() const {
  std::size_t rows = 0;
  return to_json(batch.outcomes, [&](const Outcome& outcome) {
    const Item& item = items[outcome.index];
    if (!outcome.error.empty()) return Json{failed_record(item, outcome.error, outcome.result.warnings)};
    std::vector<ListedOutput> outputs;
    outputs.reserve(outcome.result.arrays.size());
    for (const Array& array : outcome.result.arrays) outputs.push_back({.info = array.info});
    std::string record =
        ok_record(item, outcome.result, outputs, samples_have_rows ? std::optional(rows++) : std::nullopt);
    if (mask_recipe)
      record.insert(record.size() - 1, ",\"mask\":" + report_json(mask_reports[outcome.index]).json().text);
    return Json{record};
  });
}

std::vector<std::string> CallResult::remarks() const {
  std::vector<std::string> lines;
  std::map<std::string_view, std::pair<std::size_t, std::size_t>> line_and_repeats;
  for (const Outcome& outcome : batch.outcomes) {
    for (const Warning& warning : outcome.result.warnings) {
      const auto [kind, is_new] = line_and_repeats.try_emplace(warning.kind, lines.size(), 0);
      if (is_new) lines.push_back(items[outcome.index].label() + ": " + warning.text);
      if (!is_new) ++kind->second.second;
    }
  }
  for (const auto& [kind, found] : line_and_repeats) {
    if (const auto [line, repeats] = found; repeats != 0)
      lines[line] += fmt::format(" (and {} more like it)", repeats);
  }
  return lines;
}

std::optional<CallResult> make_call(const Call& call, BatchMaker& maker) {
  const Warning* const of_all = first_warning(call.data.remarks);
  if (of_all != nullptr && maker.pipeline().options.strict)
    fail("{} (a failure under `strict`)", of_all->text);
  CallResult result{.recipe = call.recipe,
                    .mask_recipe = call.mask_recipe,
                    .samples_have_rows = call.data.targets == nullptr};
  std::vector<WaitingSample> samples;
  for (const std::size_t index : call.indices) {
    if (maker.pipeline().options.should_stop()) return std::nullopt;
    result.items.push_back(call.data.item(index));
    if (!call.data.targets)
      samples.push_back({call.data.sample(index, maker.pipeline().options.should_stop)});
  }
  const BatchOrder order{
      *call.recipe, samples, allocator_of(call, maker),
      StackRules{[&](std::size_t sample) { return result.items[sample].label(); }, call.skips_failed}};
  std::optional<MadeBatch> batch;
  if (call.masks != nullptr) {
    batch = make_with_masks(call, order, maker, result);
  } else {
    batch = call.data.targets ? make_targets(call, order, maker) : maker.make(order);
  }
  if (!batch) return std::nullopt;
  result.batch = std::move(*batch);
  if (call.is_of_loader) add_loader_arrays(call, maker, result);
  return result;
}

}  // namespace tensorprep
