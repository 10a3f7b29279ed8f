#include <chrono>

#include "app/console.hpp"
#include "app/result_flags.hpp"
#include "lib/inspect/causes.hpp"
#include "lib/inspect/match_layouts.hpp"
#include "lib/inspect/match_settings.hpp"
#include "lib/recipes/image/image_table.hpp"

namespace tensorprep {
namespace {

std::string for_the_shell(const std::string& path) {
  std::string safe = fmt::format("{}{}", path.starts_with('-') ? "./" : "", path);
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+./,:@%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (std::all_of(safe.begin(), safe.end(), is_plain)) return safe;
  if (printable(safe) != safe) {  // Only these quotes have escapes for control characters.
    std::string escaped;
    for (const char letter : safe)
      escaped.append(letter == '\'' || letter == '\\' ? "\\" : "").push_back(letter);
    return fmt::format("$'{}'", printable(escaped));
  }
  std::string quoted = "'";
  for (const char letter : safe) quoted.append(letter == '\'' ? "'\\'" : "").push_back(letter);
  return quoted + "'";
}

std::string command_line(std::span<const std::string> images, Framing framing, const SettingTexts& values) {
  std::string line = framing == Framing::letterbox ? "tensorprep letterbox" : "tensorprep normalize";
  for (const std::string& image : images) line.append(" ").append(for_the_shell(image));
  const ImageTable table(framing);
  for (const SettingGroup& group : table.groups) {
    for (const Setting& flag : group.settings) {
      const auto found = values.find(flag.name);
      if (found == values.end()) continue;
      const std::string& value = found->second;
      line += fmt::format(" --{}", flag.name);
      if (value != "true")
        line += fmt::format("{}{}", flag.value_name.empty() || value.starts_with('-') ? '=' : ' ', value);
    }
  }
  return line;
}

/// With more of the tensor than this unexplained, it is not made from the image.
constexpr double kUnrelated = 0.2;

/// Most searches end before the first line is due.
MatchProgress progress_printer() {
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kInterval{2};
  return [due = Clock::now() + kInterval](std::size_t done, std::size_t total) mutable {
    if (Clock::now() < due) return;
    print_message(fmt::format("still searching: {} of {} geometries tried", done, total));
    due = Clock::now() + kInterval;
  };
}

/// Empty if there is none to name.
std::string likely_cause(const Match& match, const Example& example, std::size_t index) {
  const Difference& difference = match.differences[index];
  if (match.is_within_float_tolerance())
    return "PyTorch's resize of floats, whose last bits depend on its threads; all values are within 1e-5 of "
           "the range";
  const Element coarser = coarser_of(match.tensors[index].info.element, example.target.info.element);
  if (const std::optional<Cause> cause = rounding_cause(difference, coarser)) return cause->text;
  const Placement place = match.settings.place(example.source.picture(match.settings.image).size);
  const bool is_widespread = difference.count > example.target.info.count() / 100;
  if (!match.constants_fit || place.resized == place.source || !is_widespread) return "";
  return "the resize: the geometry and the constants fit, but the filter is none that tensorprep has";
}

int report(const Match& match, std::span<const Example> examples, std::span<const std::string> operands) {
  std::uint64_t values = 0;
  for (std::size_t index = 0; index < examples.size(); ++index) {
    const Array& target = examples[index].target;
    const Array& tensor = match.tensors[index];
    const Difference& difference = match.differences[index];
    values += target.info.count();
    if (difference.count == 0 && tensor.data.text() == target.data.text()) continue;
    const std::string opening =
        examples.size() == 1 ? "no exact match" : "no exact match for " + operands[2 * index + 1];
    if (difference.count == 0) {
      print_message(fmt::format("{}: the values are equal, but not their bits, which are {}", opening,
                                info_of(target.info.element).name));
      return kInputFailed;
    }
    const ResultArray want{{{"", target.info.element, tensor.info.shape}}};
    print_message(
        fmt::format("{}: under the nearest settings, {} of {} values differ; by most, {:.4g}, at {}", opening,
                    difference.count, target.info.count(), difference.largest,
                    place_text(difference.worst, tensor.info.element, want)));
    if (match.unexplained > kUnrelated) {
      print_message("the tensor does not look like this image, or like its centre");
    } else if (const std::string cause = likely_cause(match, examples[index], index); !cause.empty()) {
      print_message("likely cause: " + cause);
    }
    return kInputFailed;
  }
  print_message(fmt::format("exact: all {} values are the same", values));
  return kDone;
}

class MatchCommand : public Command {
 public:
  MatchCommand() {
    name = "match";
    description = "Find the settings that turn an image into a tensor";
    usages = {"IMAGE TENSOR [IMAGE TENSOR]... [FLAGS]"};
    examples = {"in.jpg theirs.npy", "wide.jpg wide.npy tall.jpg tall.npy",
                "in.jpg input.bin --dtype f16 --shape 1x3x384x640"};
    groups = {{"Which tensor", {index_flag(index_, "Of a batch, from 0 (default 0)"), array_flag(array_)}},
              raw_flags(raw_)};
  }

  int run(const std::vector<std::string>& operands) override {
    require<SettingError>(!operands.empty() && operands.size() % 2 == 0,
                          "match takes an IMAGE and a TENSOR, or several such pairs");
    std::vector<Example> pairs;
    std::vector<std::string> images;
    for (std::size_t at = 0; at < operands.size(); at += 2) {
      pairs.push_back(read_example(images.emplace_back(operands[at]), operands[at + 1]));
      require(pairs.back().target.info.element == pairs.front().target.info.element,
              "{} and {} have different types, so no one command makes both", operands[1], operands[at + 1]);
    }
    const Match match = find_match(pairs, progress_printer());
    require(match.unexplained <= kUnrelated || !bare_tensor_,
            "{}: no exact match: its values do not look like this image in any usual shape; give its `shape`",
            bare_tensor_.value_or(""));
    print_output(command_line(images, match.settings.image.framing, fewest_settings(match, pairs)) + '\n');
    flush_output();
    return report(match, pairs, operands);
  }

 private:
  Example read_example(const std::string& image, const std::string& tensor) {
    SourceImage source(image);
    ResultReader reader(raw_, array_);
    ResultArray array = main_array(reader.open_loosely(tensor), array_);
    ResultReader({raw_.element.value_or(Element::f32)}).give_type(array, nullptr);
    require(array.setting("patches").empty() &&
                (array.info.name != "pixel_values" || array.info.shape.size() != 2),
            "{}: patches are not searched; give the model to --model, and compare the result", array.label());
    if (array.info.shape.size() == 1) bare_tensor_ = tensor;
    const std::vector<ImageAxes> layouts = layouts_of(array);
    require<SettingError>(index_.value_or(0) < layouts[0].images,
                          "{} holds {} images, and --index counts from 0", array.label(), layouts[0].images);
    return {std::move(source), load_image(array, layouts[0], index_.value_or(0)), layouts};
  }

  std::optional<std::string> bare_tensor_;  // One whose shape has to be guessed.
  RawLayout raw_;
  std::optional<std::int64_t> index_;
  std::optional<std::string> array_;
};

}  // namespace

std::unique_ptr<Command> make_match_command() { return std::make_unique<MatchCommand>(); }

}  // namespace tensorprep
