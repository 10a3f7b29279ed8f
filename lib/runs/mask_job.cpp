#include "lib/codecs/crc32.hpp"
#include "lib/files/paths.hpp"
#include "lib/recipes/mask/mask_recipe.hpp"
#include "lib/recipes/mask/target_recipes.hpp"
#include "lib/runs/job.hpp"
#include "lib/runs/mask_work.hpp"
#include "lib/runs/padded_shape.hpp"
#include "lib/runs/target_stack.hpp"

namespace tensorprep {
namespace {

/// The image commands stack a folder in the order of its paths, so only then would the rows of the two
/// stacks pair.
void hint_if_out_of_name_order(Listing& listing) {
  std::string previous;
  for (const Item& item : listing.items) {
    if (!item.fault.empty()) continue;
    std::string path = safe_relative_path(item.within.image);
    if (path < previous) {
      return hint(listing.remarks,
                  "the rows follow the annotations, where {} comes before {}, but a stacked folder of "
                  "images follows its names; to pair the rows, give that folder as `images`",
                  previous, path);
    }
    previous = std::move(path);
  }
}

class MaskJob : public Job {
 public:
  SettingsTable& table() override { return table_; }
  [[nodiscard]] std::string_view noun() const override { return "image"; }

  [[nodiscard]] OutputDefaults output_defaults() const override {
    return table_.makes_targets() ? OutputDefaults{Format::npz, "", true}
                                  : OutputDefaults{Format::png, "masks/"};
  }

  [[nodiscard]] std::vector<IdleSettings> idle_settings(const Destination& destination) const override {
    return {{"root", destination.names_results(), "on masks, which are named after their images"},
            {"pad-to-largest", destination.names_results() && !table_.settings.pictures.tile,
             "unless several masks are stacked in one file", WhenIdle::refuse}};
  }

  void take_defaults_from(const std::string& input) override {
    MaskSettings& settings = table_.settings;
    // A pipe might never end.
    if (settings.format || status_of(input).value_or(FileStatus{.is_special = true}).is_special) return;
    Warnings unasked;
    settings.format = LabelSurvey({.inputs = {input}}, {}, {}, unasked).format;
  }

  Work prepare(const OutputOptions& options, const Destination& destination, Pipeline& pipeline) override {
    MaskSettings& settings = table_.settings;
    const bool names_by_id = settings.naming == MaskNaming::id;
    require<SettingError>(destination.names_results() || !names_by_id,
                          "`name-by` names the masks of a folder, and {} is one file", destination.path);
    Warnings of_pictures;
    AnnotationOptions wanted{survey_options_of(settings, pipeline.options.memory), names_by_id};
    wanted.results_depend_on_position = settings.pictures.augmentation.is_on();
    if (wanted.results_depend_on_position && !settings.images)
      hint(of_pictures,
           "a random crop or flip depends on a picture's place in its folder; give that as `images` to get "
           "the pictures' own");
    if (settings.images) {
      const bool is_for_letterbox = settings.pictures.image.framing == Framing::letterbox;
      wanted.pictures = list_pictures(*settings.images, image_extensions(is_for_letterbox),
                                      place_of(destination), of_pictures);
    }
    // Padding concerns only masks that share a tensor, and release 1.0 did not record it for a folder.
    if (destination.names_results() && !settings.pictures.tile)
      settings.pictures.image.pad_to_largest = false;
    auto [listing, picker] = prepare_masks(table_, options, std::move(wanted), place_of(destination));
    listing_ = listing;
    std::ranges::move(of_pictures, std::back_inserter(listing_->remarks));
    if (table_.makes_targets()) {
      std::optional<std::vector<GivenBox>> boxes;
      BoxesByObject by_object;
      if (settings.boxes && !listing_->censuses().empty()) {
        for (const GivenBox& given : boxes.emplace(read_given_boxes(*settings.boxes, *listing_)))
          by_object.emplace(given.object, given.box);
      }
      targets_ = std::make_shared<TargetRows>(*listing_, settings.target, std::move(boxes));
      return {.listing = listing_,
              .recipe = make_target_survey(std::move(picker), std::move(by_object)),
              .targets = targets_};
    }
    Work work{listing_, std::make_shared<MaskRecipe>(std::move(picker), destination.format == Format::png,
                                                     !destination.names_results())};
    const ResultLayout& layout = work.recipe->layout;
    work.derived_settings.add("classes_crc32", extend_crc32(0, layout.legend.data(), layout.legend.size()));
    if (layout.pads_rows)
      work.padded_shape = padded_shape_of_items(*listing_, *work.recipe, options, pipeline);
    if (!destination.names_results() && !settings.images) hint_if_out_of_name_order(*listing_);
    return work;
  }

  std::unique_ptr<FileSink> make_sink(const SinkContext& context, Pipeline& pipeline) override {
    return targets_ ? make_target_stack(context, *targets_, pipeline) : Job::make_sink(context, pipeline);
  }

 private:
  MaskTable table_;
  std::shared_ptr<AnnotationListing> listing_;
  std::shared_ptr<TargetRows> targets_;
};

}  // namespace

std::unique_ptr<Job> make_masks_job() { return std::make_unique<MaskJob>(); }

}  // namespace tensorprep
