#include "app/console.hpp"
#include "app/result_flags.hpp"
#include "lib/inspect/causes.hpp"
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

std::string command_line(const std::string& image, Framing framing, const SettingTexts& values) {
  std::string line = fmt::format(
      "tensorprep {} {}", framing == Framing::letterbox ? "letterbox" : "normalize", for_the_shell(image));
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

class MatchCommand : public Command {
 public:
  MatchCommand() {
    name = "match";
    description = "Find the settings that turn an image into a tensor";
    usages = {"IMAGE TENSOR [FLAGS]"};
    examples = {"in.jpg theirs.npy", "in.jpg input.bin --dtype f16 --shape 1x3x384x640"};
    groups = {{"Which tensor", {index_flag(index_, "Of a batch, from 0 (default 0)"), array_flag(array_)}},
              raw_flags(raw_)};
  }

  int run(const std::vector<std::string>& operands) override {
    require<SettingError>(operands.size() == 2, "match takes an IMAGE and a TENSOR");
    const SourceImage source(operands[0]);
    ResultReader reader(raw_, array_);
    ResultArray array = main_array(reader.open_loosely(operands[1]), array_);
    ResultReader({raw_.element.value_or(Element::f32)}).give_type(array, nullptr);
    const std::vector<ImageAxes> layouts = layouts_of(array);
    require<SettingError>(index_.value_or(0) < layouts[0].images,
                          "{} holds {} images, and --index counts from 0", array.label(), layouts[0].images);
    const Array target = load_image(array, layouts[0], index_.value_or(0));
    const Match match = find_match(source, target, layouts);
    print_output(command_line(operands[0], match.settings.framing, fewest_settings(match, source)) + '\n');
    flush_output();
    return report(match, target);
  }

 private:
  static int report(const Match& match, const Array& target) {
    constexpr double kUnrelated = 0.2;
    const Difference& difference = match.difference;
    const std::string_view type = info_of(target.info.element).name;
    if (difference.count == 0 && match.tensor.data.text() == target.data.text()) {
      print_message(fmt::format("exact: all {} values are the same", target.info.count()));
      return kDone;
    }
    if (difference.count == 0) {
      print_message(
          fmt::format("no exact match: the values are equal, but not their bits, which are {}", type));
      return kInputFailed;
    }
    const ResultArray want{{{"", target.info.element, match.tensor.info.shape}}};
    print_message(fmt::format(
        "no exact match: under the nearest settings, {} of {} values differ; by most, {:.4g}, at {}",
        difference.count, target.info.count(), difference.largest,
        place_text(difference.worst, match.tensor.info.element, want)));
    if (match.unexplained > kUnrelated) {
      print_message("the tensor does not look like this image, or like its centre");
    } else if (const std::optional<Cause> cause =
                   rounding_cause(difference, coarser_of(match.tensor.info.element, target.info.element))) {
      print_message("likely cause: " + cause->text);
    }
    return kInputFailed;
  }

  RawLayout raw_;
  std::optional<std::int64_t> index_;
  std::optional<std::string> array_;
};

}  // namespace

std::unique_ptr<Command> make_match_command() { return std::make_unique<MatchCommand>(); }

}  // namespace tensorprep
