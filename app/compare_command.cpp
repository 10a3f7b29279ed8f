#include "app/console.hpp"
#include "app/result_flags.hpp"
#include "app/warning_printer.hpp"
#include "lib/common/require.hpp"
#include "lib/inspect/compare.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

Json place_json(const Difference::Place& place, const ArrayComparison& found) {
  const auto number = [](long double value, Element element) {
    return std::isfinite(value) ? Json{value_text(value, element)} : to_json(value_text(value, element));
  };
  JsonObject object;
  object.add("index", place.index);
  for (const auto& [axis, index] : place_of(found.want, place.index)) object.add(axis, index);
  return object.add("got", number(place.got, found.got.info.element))
      .add("want", number(place.want, found.want.info.element))
      .json();
}

Json comparison_json(const ArrayComparison& found) {
  const auto side = [](const ResultArray& array) {
    return JsonObject()
        .add_path("path", array.path)
        .add("name", array.info.name)
        .add("dtype", info_of(array.info.element).name)
        .add("shape", array.info.shape)
        .json();
  };
  const Difference& difference = found.difference;
  JsonObject object;
  object.add("got", side(found.got)).add("want", side(found.want)).add("same_shape", found.same_shape);
  if (found.same_shape) {
    object.add("values", found.want.info.count())
        .add("differing", difference.count)
        .add("largest_difference", difference.largest);
    object.add("first", place_json(difference.first, found))
        .add("largest", place_json(difference.worst, found));
  }
  if (found.cause) object.add("cause", found.cause->name).add("explanation", found.cause->text);
  return object.json();
}

std::string comparison_text(const ArrayComparison& found) {
  const Difference& difference = found.difference;
  const ArrayInfo& got = found.got.info;
  const ArrayInfo& want = found.want.info;
  std::string text =
      fmt::format("{} against {}: ", printable(found.got.label()), printable(found.want.label()));
  if (found.same_shape) {
    text += fmt::format("{} of {} values differ\n  first at {}\n  by most, {:.4g}, at {}\n", difference.count,
                        want.count(), place_text(difference.first, got.element, found.want),
                        difference.largest, place_text(difference.worst, got.element, found.want));
  } else {
    text += fmt::format("the shape is {}, not {}\n", shape_text(got.shape), shape_text(want.shape));
  }
  if (got.element != want.element)
    text += fmt::format("  the type is {}, not {}\n", info_of(got.element).name, info_of(want.element).name);
  return found.cause ? fmt::format("{}  likely cause: {}\n", text, found.cause->text) : text;
}

class CompareCommand : public Command, private CompareObserver {
 public:
  CompareCommand() {
    name = "compare";
    description = "Compare the values of two files or folders, and say why they differ";
    usages = {"GOT WANT [FLAGS]"};
    examples = {"out.bin golden.npy", "mine/ golden/ --atol 1e-6 --json", "mine.npz scan.npz --unordered"};
    const auto bound = [](double& target) {
      return [&target](std::string_view text) {
        target = real_number(text);
        require(target >= 0, "'{}' is negative", text);
      };
    };
    Tolerance& tolerance = settings_.tolerance;
    groups = {
        {"What passes",
         {{"atol", "F", "Differences up to F + rtol * |want|", bound(tolerance.absolute)},
          {"rtol", "F", "See --atol", bound(tolerance.relative)},
          unrecorded(
              whole_setting("ulp", "Or up to N steps of the coarser type", tolerance.ulps, 0, INT64_MAX / 2)),
          unrecorded(switch_setting("unordered", "The same voxels in another order", settings_.unordered)),
          array_flag(settings_.array)}},
        {"Report",
         {json_flag(json_),
          unrecorded(
              path_setting("diff", "OUT.png", "Draw where the first differing array differs", picture_)),
          unrecorded(switch_setting("quiet", "Print nothing if they are equal", quiet_), 'q')}},
        raw_flags(settings_.raw)};
  }

  int run(const std::vector<std::string>& operands) override {
    require<SettingError>(operands.size() == 2, "compare takes GOT and WANT");
    if (picture_) check_picture_path(*picture_, operands);
    compare_results(operands[0], operands[1], settings_, *this);
    const bool is_equal = differing_ == 0 && missing_.empty() && extra_.empty() && errors_.empty();
    if (json_) {
      JsonObject report;
      report.add("equal", is_equal)
          .add("arrays", arrays_)
          .add("values", values_)
          .add("differences", differences_);
      print_output(report.add("missing", missing_).add("extra", extra_).add("errors", errors_).json().text +
                   '\n');
    } else if (is_equal && !quiet_) {
      print_output(fmt::format("equal: {} values in {}\n", values_, counted(arrays_, "array")));
    } else if (!is_equal && arrays_ + missing_.size() + extra_.size() + errors_.size() > 1) {
      print_output(fmt::format("{} of {} differ; {} missing, {} extra, {} unreadable\n", differing_,
                               counted(arrays_, "array"), missing_.size(), extra_.size(), errors_.size()));
    }
    if (drawn_) succeeds([&] { write_picture(*picture_, draw_difference(*drawn_, settings_.tolerance)); });
    return is_equal ? kDone : kInputFailed;
  }

 private:
  void compared(const ArrayComparison& found) override {
    ++arrays_;
    values_ += found.want.info.count();
    if (picture_ && (!drawn_ || (drawn_->is_equal() && !found.is_equal()))) drawn_ = found;
    if (found.is_equal()) return;
    ++differing_;
    json_ ? differences_.push_back(comparison_json(found)) : print_output(comparison_text(found));
  }

  void unpaired(const std::string& label, bool is_wanted) override {
    (is_wanted ? missing_ : extra_).push_back(label);
    if (!json_) print_output(fmt::format("{}: {}\n", is_wanted ? "missing" : "extra", printable(label)));
  }

  void warned(const Warnings& warnings) override {
    if (!quiet_) print_warnings(warnings);
  }

  void failed(const std::string& message) override { print_message(errors_.emplace_back(message)); }

  CompareSettings settings_;
  bool json_ = false;
  bool quiet_ = false;
  std::optional<std::string> picture_;
  std::optional<ArrayComparison> drawn_;
  std::size_t arrays_ = 0;
  std::size_t differing_ = 0;
  std::uint64_t values_ = 0;
  std::vector<Json> differences_;
  std::vector<std::string> missing_;
  std::vector<std::string> extra_;
  std::vector<std::string> errors_;
};

}  // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace tensorprep
