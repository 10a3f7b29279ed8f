#include "app/geometry_flags.hpp"
#include "app/job_command.hpp"
#include "lib/jobs/annotation_job.hpp"
#include "lib/recipes/image/presets.hpp"
#include "lib/recipes/image/settings.hpp"

namespace tensorprep {
namespace {

class MasksCommand : public JobCommand {
 public:
  MasksCommand() {
    name = "masks";
    description = "Draw COCO polygons and RLEs as masks, as pycocotools does";
    examples = {"instances_val2017.json masks/", "ann.json masks/ --mode instance --letterbox 640",
                "ann.json targets.npz --mode targets"};
    groups = {{"Masks", mask_flags()},
              {"Objects", object_flags()},
              {"Letterbox", letterbox_flags()},
              {"Targets", target_flags()}};
    add_run_flags();
  }

 private:
  [[nodiscard]] bool makes_targets() const { return settings_.mode == MaskMode::targets; }

  std::vector<Flag> mask_flags() {
    return {
        choice_flag("mode", "What to draw", settings_.mode,
                    {{"semantic", MaskMode::semantic},
                     {"binary", MaskMode::binary},
                     {"instance", MaskMode::instance},
                     {"objects", MaskMode::objects},
                     {"targets", MaskMode::targets}}),
        choice_flag("overlap", "Which object is on top", settings_.overlap,
                    {{"smallest", Overlap::smallest},
                     {"last", Overlap::last},
                     {"score", Overlap::score},
                     {"ignore", Overlap::ignore}}),
        {"classes", "contiguous|raw|FILE", "Class values: 1..K by id (default), the ids, or a JSON file's",
         [this](std::string_view text) { settings_.classes = text; },
         [this] { return to_json(settings_.classes); }},
        only_when(choice_flag("name-by", "Name each mask after its image's file_name, or its id",
                              settings_.naming, {{"file", MaskNaming::file}, {"id", MaskNaming::id}}),
                  [this] { return settings_.naming != MaskNaming::file; }),
        switch_flag("palette", "Write indexed PNG files in colour", settings_.palette),
        max_pixels_flag(settings_.max_pixels)};
  }

  std::vector<Flag> object_flags() {
    return {choice_flag("crowd", "Crowd regions", settings_.crowd,
                        {{"draw", Crowd::draw}, {"ignore", Crowd::ignore}, {"skip", Crowd::skip}}),
            {"only-classes", "NAME,...", "Draw only these",
             [this](std::string_view text) { settings_.only_classes = untrimmed_comma_list(text); },
             [this] {
               return settings_.only_classes.empty() ? std::nullopt
                                                     : std::optional(to_json(settings_.only_classes));
             }},
            path_flag("annotations", "FILE", "The data set that gives a results list its names and sizes",
                      settings_.annotations),
            {"min-score", "F", "Skip results that score less",
             [this](std::string_view text) { settings_.min_score = real_number(text); },
             [this] {
               return settings_.min_score ? std::optional(to_json(*settings_.min_score)) : std::nullopt;
             }}};
  }

  std::vector<Flag> letterbox_flags() {
    const auto set_canvas = [this](std::string_view text) {
      geometry_.size = size_value(text);
      geometry_.short_side = geometry_.max_side = 0;
      has_canvas_ = true;
    };
    const auto set_preset = [this](std::string_view text) {
      geometry_ = value_named(image_presets(Framing::letterbox), text);
      has_canvas_ = true;
    };
    std::vector<Flag> flags = resizing_flags(geometry_);
    for (const Flag& flag : placing_flags(geometry_)) flags.push_back(flag);
    flags.push_back(whole_flag("pad-value", "The padding (default 0)", settings_.pad_value, 0, 0xffff));
    flags.insert(flags.begin(),
                 {"letterbox", "N|WxH", "Place masks as tensorprep letterbox places their images", set_canvas,
                  [this] { return size_json(geometry_.size); }});
    for (Flag& flag : flags)
      flag = only_when(and_then(flag, [this] { wants_letterbox_ = true; }),
                       [this] { return settings_.letterbox.has_value(); });
    flags.insert(flags.begin() + 1,
                 {"preset", "NAME", "The geometry of: " + list_names(image_presets(Framing::letterbox)),
                  set_preset, nullptr, 0, true, list_names(image_presets(Framing::letterbox), " ")});
    return flags;
  }

  std::vector<Flag> target_flags() {
    std::vector<Flag> flags{
        whole_flag("mask-size", "A target's side (default 28)", settings_.target.size, 1, 1 << 14),
        choice_flag("target-rule", "Whose scaling", settings_.target.rule,
                    {{"maskrcnn", TargetRule::maskrcnn}, {"detectron2", TargetRule::detectron2}}),
        path_flag("boxes", "FILE", R"(A JSON list of {"annotation_id": 1, "box": [x0, y0, x1, y1]})",
                  settings_.boxes)};
    for (Flag& flag : flags)
      flag = only_when(and_then(flag, [this] { wants_targets_ = true; }), [this] { return makes_targets(); });
    return flags;
  }

  void settle() override {
    if (has_canvas_ || !geometry_.size) validate(settings_.letterbox.emplace(geometry_));
    require(!wants_letterbox_ || settings_.letterbox, "flags that place a mask need --letterbox");
    require(!wants_targets_ || makes_targets(), "--mask-size, --target-rule and --boxes need --mode targets");
    require(!makes_targets() || (!settings_.letterbox && !settings_.palette),
            "--mode targets has no --letterbox or --palette");
    const bool has_ignore = settings_.mode == MaskMode::semantic || settings_.mode == MaskMode::instance;
    require(has_ignore || (settings_.crowd != Crowd::ignore && settings_.overlap != Overlap::ignore),
            "only --mode semantic and instance have a value for ignore");
    // A printed config always names a preset's filter. Any other was chosen, and is as idle as on the command
    // line.
    const auto has_filter = [&](const auto& preset) { return preset.value.filter == geometry_.filter; };
    if (std::ranges::none_of(image_presets(Framing::letterbox), has_filter)) typed_flags.insert("filter");
    for (const auto& path : {settings_.annotations, settings_.boxes, std::optional(settings_.classes)}) {
      if (path) options().side_inputs.push_back(*path);
    }
  }

  [[nodiscard]] OutputDefaults output_defaults() const override {
    return makes_targets() ? OutputDefaults{Format::npz, "", true} : OutputDefaults{Format::png, "masks/"};
  }

  [[nodiscard]] std::unique_ptr<Job> make_job(const Destination& destination) override {
    require<SettingError>(destination.is_folder || settings_.naming == MaskNaming::file,
                          "--name-by names the masks of a folder, and {} is one file", destination.path);
    std::unique_ptr<AnnotationJob> job =
        (makes_targets() ? make_target_job : make_mask_job)(settings_, options(), destination);
    settings_.only_classes = job->classes->kept_names();  // The manifest spells them as the annotations do.
    return job;
  }

  [[nodiscard]] std::vector<IdleFlags> idle_flags(const Destination& destination) const override {
    return {{"filter", geometry_.filter != Filter::affine,
             "on masks, which always take the pixel under each centre; only affine places them differently"},
            {"overlap", settings_.mode != MaskMode::semantic && settings_.mode != MaskMode::instance,
             "in this mode, where no object hides another"},
            {"root", destination.is_folder, "on masks, which are named after their images"}};
  }

  MaskSettings settings_;
  ImageSettings geometry_ = image_presets(Framing::letterbox).front().value;
  bool has_canvas_ = false;
  bool wants_letterbox_ = false;
  bool wants_targets_ = false;
};

}  // namespace

std::unique_ptr<Command> make_masks_command() { return std::make_unique<MasksCommand>(); }

}  // namespace tensorprep
