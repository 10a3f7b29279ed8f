// The public engine: a source, cut into batches.

#include "tensorprep/engine.hpp"

#include <utility>

#include "lib/engine/batch_maker.hpp"

namespace tensorprep {
namespace {

PipelineOptions pipeline_options(const EngineOptions& options) {
  require<SettingError>(options.batch_size > 0 && options.threads >= 0,
                        "batch_size must be positive, and threads must not be negative");
  PipelineOptions pipeline = embedded_pipeline_options(options.threads, options.memory);
  pipeline.should_stop = [stop = options.stop] { return stop.stop_requested(); };
  return pipeline;
}

Facts facts_of(Report& report) {
  if (auto* image = std::get_if<ImageReport>(&report))
    return Facts(std::in_place_type<ImageFacts>, std::move(*image));
  if (const auto* cloud = std::get_if<CloudReport>(&report)) return CloudFacts{cloud->counts};
  return {};
}

}  // namespace

class Engine::State {
 public:
  State(std::unique_ptr<Source> source, std::shared_ptr<const Recipe> recipe, EngineOptions options)
      : source_(std::move(source)),
        recipe_(std::move(recipe)),
        options_(std::move(options)),
        maker_(options_.device, pipeline_options(options_)) {
    require<SettingError>(source_ != nullptr && recipe_ != nullptr, "an engine needs a source and a recipe");
  }

  std::optional<Batch> next() {
    take_samples();
    if (waiting_.empty()) return std::nullopt;
    std::optional<MadeBatch> made = maker_.make({*recipe_, waiting_, options_.allocator});
    if (!made) return std::nullopt;
    Batch batch{std::move(made->tensors)};
    std::int64_t next_row = 0;
    for (Outcome& outcome : made->outcomes) {
      SampleResult& sample = batch.samples.emplace_back(result_of(outcome, batch.tensors.size()));
      sample.first_row = std::exchange(next_row, next_row + sample.rows);
    }
    waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(batch.samples));
    return batch;
  }

 private:
  void take_samples() {
    while (!source_has_ended_ && waiting_.size() < options_.batch_size && !options_.stop.stop_requested()) {
      std::optional<Sample> sample = source_->next();
      source_has_ended_ = !sample;
      if (!sample) return;
      sample->position = sample->position.value_or(samples_taken_);
      ++samples_taken_;
      waiting_.push_back({std::move(*sample)});
    }
  }

  SampleResult result_of(Outcome& outcome, std::size_t tensors) {
    SampleResult sample{std::move(waiting_[outcome.index].sample.key), outcome.error};
    for (const std::string_view text : warning_texts(outcome.result.warnings))
      sample.warnings.emplace_back(text);
    if (sample.error.empty()) std::ranges::copy(recipe_->warnings, std::back_inserter(sample.warnings));
    sample.facts = facts_of(outcome.result.report);
    for (std::size_t tensor = 0; tensor < tensors; ++tensor)
      sample.tensor_rows.push_back(rows_in(outcome, tensor));
    if (tensors != 0) sample.rows = sample.tensor_rows.front();
    return sample;
  }

  std::unique_ptr<Source> source_;
  bool source_has_ended_ = false;
  std::uint64_t samples_taken_ = 0;
  std::shared_ptr<const Recipe> recipe_;
  EngineOptions options_;
  BatchMaker maker_;
  std::vector<WaitingSample> waiting_;  // Taken from the source, and not yet returned in a batch.
};

Engine::Engine(std::unique_ptr<Source> source, std::shared_ptr<const Recipe> recipe, EngineOptions options)
    : state_(std::make_unique<State>(std::move(source), std::move(recipe), std::move(options))) {}

Engine::~Engine() = default;
Engine::Engine(Engine&& other) noexcept = default;
Engine& Engine::operator=(Engine&& other) noexcept = default;

std::optional<Batch> Engine::next() { return state_ ? state_->next() : std::nullopt; }

}  // namespace tensorprep
