#include "lib/calls/paired_masks.hpp"

#include "lib/common/machine.hpp"
#include "lib/files/paths.hpp"
#include "lib/recipes/mask/mask_recipe.hpp"

namespace tensorprep {
namespace {

std::vector<ListedPicture> pictures_of(const DataSet& data) {
  std::vector<ListedPicture> pictures;
  pictures.reserve(data.size());
  for (std::size_t index = 0; index < data.size(); ++index) {
    const Item& item = data.item(index);
    require<SettingError>(!item.within.is_frame() && data.has_only_paths(),
                          "masks are paired with pictures by their files' names, so the pictures must be "
                          "paths, and not frames");
    const std::string& path = item.within.member.empty() ? item.input : item.within.member;
    // Only a file that was found in a folder has a name of its own, which lacks its extension.
    const bool is_relative = !item.name.empty() && item.within.member.empty();
    pictures.push_back({item.label(), is_relative ? PairingName{item.name + std::string(extension_of(path))}
                                                  : PairingName{path, NameOrigin::user}});
  }
  return pictures;
}

MaskWork pair_labels(const DataSet& pictures, SettledJob& job, const std::vector<std::string>& paths) {
  const ImageRecipeSettings* const geometry = pictures.image_settings();
  if (geometry == nullptr)
    fail<SettingError>("only letterbox and normalize have pictures for masks to go with");
  auto& table = dynamic_cast<MaskTable&>(job.job->table());
  require<SettingError>(table.settings.mode != MaskMode::objects && !table.makes_targets(),
                        "masks that go with pictures have `mode` semantic, binary or instance");
  table.settings.pictures = *geometry;
  table.settings.max_pixels = geometry->max_pixels;
  AnnotationOptions options{survey_options_of(table.settings, default_memory_budget()), false,
                            pictures_of(pictures)};
  options.survey.is_read_in_order = false;
  return prepare_masks(table, {.inputs = paths}, std::move(options), {});
}

/// The pictures' own geometry replaces this one later. Without any, a `pad-value` would be refused.
JobRequest with_some_geometry(JobRequest request) {
  request.settings.emplace("framing", "normalize");
  return request;
}

}  // namespace

PairedMasks::PairedMasks(const DataSet& pictures, const JobRequest& request,
                         const std::vector<std::string>& paths)
    : job_(with_some_geometry(request)), work_(pair_labels(pictures, job_, paths)) {
  AnnotationListing& listing = *work_.listing;
  if (listing.censuses().empty()) fail("{}: {}", listing.items.back().label(), listing.items.back().fault);
  std::ranges::copy(job_.remarks, std::back_inserter(listing.remarks));
  // A list of pictures is often one split of a data set whose labels lie together, so the others are no
  // fault.
  if (const std::size_t unpaired = listing.items.size() - pictures.size(); unpaired != 0) {
    const Item& first = listing.items[pictures.size()];
    warn(listing.remarks, "the labels of {} images are not used; the first is {}: {}", unpaired,
         first.label(), first.fault);
  }
  std::ignore = recipe_for(0, 0);  // Settings that do not suit the classes are refused now.
}

Sample PairedMasks::sample(std::size_t index, const Sample& picture) const {
  const std::scoped_lock lock(mutex_);
  Sample mask = work_.listing->entry(index).sample;
  mask.content = picture.content;
  mask.regions = picture.regions;
  mask.position = picture.position;
  if (!picture.error.empty()) mask.error = picture.error;
  return mask;
}

std::shared_ptr<const Recipe> PairedMasks::recipe_for(std::int64_t seed, std::int64_t epoch) const {
  ObjectPicker picker = work_.picker;
  picker.settings.pictures.augmentation.seed = seed;
  picker.settings.pictures.augmentation.epoch = epoch;
  return std::make_shared<MaskRecipe>(std::move(picker), false, true);
}

}  // namespace tensorprep
