#include "lib/codecs/cloud/sweep_lines.hpp"

#include <algorithm>
#include <cmath>

#include "lib/codecs/labels/json_scan.hpp"
#include "lib/common/parallel.hpp"

namespace tensorprep {
namespace {

constexpr const char* kExample =
    R"({"name": "a", "sweeps": [{"path": "key.bin"}, {"path": "old.bin", "transform": [16 numbers], "time_lag": 0.05}]})";
constexpr Transform kIdentity{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
/// A matrix that was inverted or multiplied in f32 may be this far from what it stands for.
constexpr double kTolerance = 1e-6;

/// Keeps the first fault of a line and reads on, so that the cloud is known by its name and its files.
class LineReader {
 public:
  explicit LineReader(SweepLine& line) : line_(line) {}

  void read(simdjson::ondemand::object object) {
    std::size_t count = 0;
    read_members(object, 1, [&](std::string_view key, JsonValue& value) {
      if (key == "name" && first_letter(value) == '"') {
        line_.name = value.get_string().value();
      } else if (key == "sweeps" && first_letter(value) == '[') {
        for (JsonValue sweep : value.get_array()) {
          if (++count <= kMaxSweeps) read_sweep(sweep);
        }
      } else {
        return false;
      }
      return true;
    });
    check_sweep_limit(count);
    require(!line_.name.empty() && !line_.sweeps.empty(), "it is not like {}", kExample);
  }

 private:
  void expect(bool condition, std::string_view fault) {
    if (!condition && line_.fault.empty())
      line_.fault = fmt::format("sweep {}: {}", line_.sweeps.size() - 1, fault);
  }

  /// Takes 16 numbers, or the four rows that NumPy's `tolist` gives.
  Transform read_transform(JsonValue& value) {
    std::array<double, 16> matrix{};
    std::size_t count = 0;
    bool is_sound = first_letter(value) == '[';
    const auto add = [&](JsonValue& element) {
      const double number = number_of(element).value_or(NAN);
      is_sound &= std::isfinite(number);
      matrix[count++ % matrix.size()] = number;
    };
    if (is_sound) {
      for (JsonValue element : value.get_array()) {
        if (first_letter(element) != '[') {
          add(element);
          continue;
        }
        for (JsonValue of_row : element.get_array()) add(of_row);
        is_sound &= count % 4 == 0;
      }
    }
    expect(is_sound && count == matrix.size(), "its transform is not 16 finite numbers");
    expect(std::hypot(matrix[12], matrix[13], matrix[14]) + std::abs(matrix[15] - 1) <= kTolerance,
           "the last row of its transform is not 0, 0, 0, 1; the numbers go row by row");
    Transform rows;
    std::copy_n(matrix.begin(), rows.size(), rows.begin());
    return rows;
  }

  void read_sweep(JsonValue& entry) {
    ListedSweep& sweep = line_.sweeps.emplace_back();
    require(first_letter(entry) == '{', "it is not like {}", kExample);
    bool has_transform = false;
    bool has_lag = false;
    read_members(entry.get_object(), 3, [&](std::string_view key, JsonValue& value) {
      if (key == "path" && first_letter(value) == '"') {
        sweep.path = value.get_string().value();
      } else if (key == "transform") {
        has_transform = true;
        if (trimmed(value.raw_json_token()) != "null") sweep.transform = read_transform(value);
      } else if (key == "time_lag") {
        has_lag = true;
        sweep.time_lag = number_of(value).value_or(NAN);
      } else {
        return false;
      }
      return true;
    });
    expect(!sweep.path.empty() && sweep.path.find('\0') == std::string::npos, "it has no path");
    expect(std::isfinite(static_cast<float>(sweep.time_lag)), "its time_lag is not a finite number");
    if (line_.sweeps.size() > 1) {
      // A misspelt key would otherwise leave the sweep where it is, without a word.
      expect(has_transform, "it has no transform; null leaves its points where they are");
      expect(has_lag, "it has no time_lag");
      return;
    }
    const auto are_close = [](double a, double b) { return std::abs(a - b) <= kTolerance; };
    expect(std::ranges::equal(sweep.transform.value_or(kIdentity), kIdentity, are_close),
           "the first sweep is the key frame, which has no transform");
    sweep.transform.reset();
  }

  SweepLine& line_;
};

void read_line(std::string_view text, SweepLine& line) try {
  thread_local simdjson::ondemand::parser parser;
  simdjson::ondemand::document document =
      parser.iterate(text.data(), text.size(), text.size() + kReadPadding);
  LineReader(line).read(document.get_object());
  require(document.current_location().error() == simdjson::OUT_OF_BOUNDS, "more follows its JSON object");
} catch (const simdjson::simdjson_error& error) {
  if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
  require(error.error() != simdjson::UTF8_ERROR, "it is not UTF-8 text; save it as UTF-8");
  fail("it is not a valid JSON object");
}

}  // namespace

std::vector<SweepLine> read_sweep_lines(const Bytes& file) {
  std::string_view text = without_bom(file.text());
  require(trimmed(text).starts_with('{'), "it has no lines like {}", kExample);
  check_line_ends(text);
  std::vector<SweepLine> lines;
  std::vector<std::string_view> texts;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = trimmed(take_until(text, '\n'));
    if (line.empty()) continue;
    require(!lines.empty() || line != "{", "its JSON is indented; each cloud must be on one line");
    lines.push_back({number});
    texts.push_back(line);
  }
  for_each_index(lines.size(), [&](std::size_t index) {
    const std::optional<std::string> fault = input_fault_of([&] { read_line(texts[index], lines[index]); });
    if (fault) lines[index].fault = *fault;
  });
  return lines;
}

}  // namespace tensorprep
