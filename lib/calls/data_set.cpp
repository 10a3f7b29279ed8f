#include "lib/calls/data_set.hpp"

#include <utility>

#include "lib/common/machine.hpp"
#include "lib/sources/class_numbers.hpp"

namespace tensorprep {
namespace {

/// Samples that need no finding. They are never resumed, and so have no stamps.
class GivenSamples : public Listing {
 public:
  [[nodiscard]] InputStamp stamp(std::size_t /*item*/) const override { return {}; }
  [[nodiscard]] std::string checksum(std::size_t /*item*/) const override { return {}; }

  std::vector<Sample> samples;

 private:
  void open(Entry& entry) override {
    entry.sample = samples[entry.place];
    if (!entry.sample.content) entry.sample.content = file_part(entry.item.input);
  }
};

template <class Options>
Options with_paths(Options options, std::span<const CallInput> paths) {
  for (const CallInput& path : paths) options.inputs.push_back(path.name);
  return options;
}

}  // namespace

DataSet::DataSet(std::shared_ptr<const SettledJob> job, std::vector<CallInput> inputs,
                 const DataSetOptions& options)
    : remarks(job->remarks),
      job_(std::move(job)),
      stacks_(options.is_sequence || inputs.size() != 1),
      has_only_paths_(std::ranges::all_of(inputs, &CallInput::is_path)) {
  if (const std::optional<std::string> own_input = job_->job->own_input()) {
    require<SettingError>(inputs.empty() && !options.files.list,
                          "{} takes the place of the inputs and of `list`", *own_input);
    stacks_ = true;
    recipe = job_->recipe(stacks_);
    add(job_->job->list_own_input(options.files));
    return;
  }
  require<SettingError>(!inputs.empty() || options.files.list, "there are no inputs");
  // Wrong settings are refused before a long listing.
  if (job_->recipe(stacks_) == nullptr) {
    add_annotations(inputs, options);
    return;
  }
  const auto needs_listing = [&](const CallInput& input) {
    return input.is_path() && !job_->request.boxes_are_given;
  };
  require<SettingError>(
      !options.files.list || (std::ranges::all_of(inputs, needs_listing) && !job_->request.boxes_are_given),
      "`list` goes only with paths, and with `boxes` from a file");
  if (inputs.empty()) add_files({}, options);
  for (auto first = inputs.begin(); first != inputs.end();) {
    const auto last = std::find_if(first, inputs.end(), [&](const CallInput& input) {
      return needs_listing(input) != needs_listing(*first);
    });
    needs_listing(*first) ? add_files({first, last}, options) : add_single_samples({first, last});
    first = last;
  }
  if (options.finds_classes) require_classes_of_all();
  recipe = job_->recipe(stacks_);
}

void DataSet::add_annotations(const std::vector<CallInput>& inputs, const DataSetOptions& options) {
  require<SettingError>(has_only_paths_, "{} takes paths", job_->request.name);
  // Preparing changes a job, so this one is not the shared one.
  const SettledJob own(job_->request);
  DevicePicker cpu({DeviceChoice::Kind::cpu}, false);
  Pipeline pipeline({.memory = default_memory_budget()}, cpu);
  const Destination memory{.path = "a result in memory", .is_stack = true};
  const Work work = own.job->prepare(with_paths(OutputOptions{options.files}, inputs), memory, pipeline);
  recipe = work.recipe;
  targets = work.targets;
  add(work.listing);
}

void DataSet::add_files(std::span<const CallInput> paths, const DataSetOptions& options) {
  FileRules rules = job_->job->file_rules();
  rules.reads_class_numbers = options.finds_classes;
  InputOptions named = with_paths(options.files, paths);
  should_stop_ = std::exchange(named.should_stop, [this] { return should_stop_(); });
  const auto files = std::make_shared<FileListing>(named, std::move(rules), OutputPlace());
  files->list_contents();
  for (std::size_t index = 0; index < files->items.size(); ++index) {
    Item& item = files->items[index];
    if (item.holds == Holds::frames) item.fault = "it is a pipe of frames; give each frame's bytes";
    if (first_sequential_ == nullptr && files->is_sequential(index)) first_sequential_ = &item;
  }
  if (options.finds_classes && stretches_.empty() && !named.list)
    class_folders = number_class_folders(named.inputs, files->items, files->remarks);
  stacks_ = stacks_ || files->has_containers || files->items.front().input != paths.front().name;
  add(files);
}

void DataSet::add_single_samples(std::span<CallInput> inputs) {
  const ImageRecipeSettings* const images = job_->image_settings();
  const bool has_boxes = images != nullptr && images->boxes;
  require<SettingError>(
      !has_boxes || images->boxes_are_given,
      "a file of `boxes` names its pictures by their paths, and {} has none; give the boxes themselves",
      inputs.front().name);
  const auto given = std::make_shared<GivenSamples>();
  for (CallInput& input : inputs) {
    // Bytes that have no header are a scan, as they are in a file with this extension.
    Sample& sample = given->samples.emplace_back(Sample{input.name + ".bin", std::move(input.content)});
    if (has_boxes && input.fault.empty())
      input.fault = input_fault_of([&] {
                      sample.regions = regions_of_boxes(input.boxes, images->box_margin);
                    }).value_or("");
    given->items.push_back({.input = std::move(input.name), .fault = std::move(input.fault)});
  }
  const ScanPairing pairing(job_->job->file_rules().scan_files, given->items, given->remarks);
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    Item& item = given->items[index];
    if (item.fault.empty())
      item.fault =
          input_fault_of([&] { given->samples[index].scan_files = pairing.files_of(item); }).value_or("");
  }
  add(given);
}

void DataSet::add(std::shared_ptr<Listing> listing) {
  std::ranges::copy(listing->remarks, std::back_inserter(remarks));
  size_ += listing->items.size();
  stretches_.push_back({size_ - listing->items.size(), std::move(listing)});
}

/// A batch's labels must pair with its rows, so once one sample has a class, those without fail.
void DataSet::require_classes_of_all() {
  for (std::size_t index = 0; index < size_ && !has_classes; ++index)
    has_classes = item(index).class_number.has_value();
  for (const Stretch& stretch : stretches_) {
    for (Item& item : stretch.listing->items) {
      if (has_classes && item.fault.empty() && !item.class_number)
        item.fault = "it has no class, and other inputs have one from a folder or a .cls member";
    }
  }
}

const DataSet::Stretch& DataSet::stretch_of(std::size_t index) const {
  require<SettingError>(index < size_, "there is no sample {}", index);
  return *std::prev(std::ranges::upper_bound(stretches_, index, {}, &Stretch::first));
}

const Item& DataSet::item(std::size_t index) const {
  const Stretch& stretch = stretch_of(index);
  return stretch.listing->items[index - stretch.first];
}

Sample DataSet::sample(std::size_t index, const std::function<bool()>& should_stop) const {
  const Stretch& stretch = stretch_of(index);
  const std::scoped_lock lock(mutex_);
  should_stop_ = should_stop;
  Sample sample = stretch.listing->entry(index - stretch.first).sample;
  sample.position = index;
  return sample;
}

std::shared_ptr<const Recipe> DataSet::recipe_for(std::int64_t seed, std::int64_t epoch) const {
  const std::shared_ptr<const Recipe> seeded = job_->job->batch_recipe({stacks_, std::pair(seed, epoch)});
  return seeded ? seeded : recipe;
}

}  // namespace tensorprep
