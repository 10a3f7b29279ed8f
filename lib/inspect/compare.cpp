#include "lib/inspect/compare.hpp"

#include <algorithm>
#include <set>

#include "lib/files/descriptor.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/inspect/row_order.hpp"

namespace tensorprep {
namespace {

/// Looking for a cause takes memory, so it is not done for more bytes than this.
constexpr std::uint64_t kMaxExaminedBytes = std::uint64_t{1} << 27;

/// Arrays that belong together, the same on both sides.
struct Pairs {
  std::vector<ResultArray> got;
  std::vector<ResultArray> want;
};

Shape without_leading_ones(const Shape& shape) {
  return {std::find_if(shape.begin(), shape.end(), [](std::int64_t length) { return length != 1; }),
          shape.end()};
}

std::optional<Cause> find_cause(const ArrayComparison& found) {
  const Element coarser = coarser_of(found.got.info.element, found.want.info.element);
  std::optional<ImageAxes> axes = image_axes_of(found.want);
  if (const auto rounding = found.same_shape ? rounding_cause(found.difference, coarser) : std::nullopt) {
    // A table's columns differ in scale, so there each value must be near by its own.
    const Tolerance near{4 * precision_of(Element::f32) * found.difference.scale, 0, 1};
    if (axes || find_difference(found.got, found.want, near).count == 0) return rounding;
  }
  if (found.got.info.count() != found.want.info.count()) return std::nullopt;
  const auto count = static_cast<std::int64_t>(found.want.info.count());
  // Other arrays can still be scaled or offset.
  const bool is_picture = axes && (axes->channels == 3 || found.want.info.shape.size() == 4);
  if (!axes && count != 0 && count <= INT32_MAX) axes = ImageAxes{1, 1, {static_cast<int>(count), 1}};
  if (!axes || axes->image_values() * sizeof(float) > kMaxExaminedBytes) return std::nullopt;
  const auto image = static_cast<std::int64_t>(found.difference.first.index / axes->image_values());
  const Planes got(load_image(found.got, *axes, image), *axes);
  const Planes want(load_image(found.want, *axes, image), *axes);
  std::optional<Cause> cause =
      found.same_shape ? cause_between(got, want, coarser) : layout_cause(got, want, coarser);
  const bool is_patches = is_real(coarser) && image_axes_of(found.want);
  if (cause && cause->name == "backend" && !is_picture && !is_patches) return std::nullopt;
  return cause && !is_picture && (cause->name == "padding" || cause->name == "normalization") ? std::nullopt
                                                                                              : cause;
}

std::vector<ArrayComparison> compare_pairs(const Pairs& pairs, const Tolerance& tolerance) {
  std::vector<ArrayComparison> comparisons;
  for (std::size_t index = 0; index < pairs.want.size(); ++index) {
    ArrayComparison& found = comparisons.emplace_back(ArrayComparison{pairs.got[index], pairs.want[index]});
    found.same_shape =
        without_leading_ones(found.got.info.shape) == without_leading_ones(found.want.info.shape);
    if (found.same_shape) found.difference = find_difference(found.got, found.want, tolerance);
  }
  return comparisons;
}

bool are_equal(const std::vector<ArrayComparison>& comparisons) {
  return std::all_of(comparisons.begin(), comparisons.end(),
                     [](const ArrayComparison& found) { return found.is_equal(); });
}

std::vector<ArrayComparison> compare_sorted(Pairs pairs, const Tolerance& tolerance) {
  sort_rows(pairs.got);
  sort_rows(pairs.want);
  return compare_pairs(pairs, tolerance);
}

bool may_be_voxels(const std::vector<ResultArray>& arrays) {
  const ResultArray& first = arrays.front();
  return find_array(arrays, "coords") != nullptr || (first.info.shape.size() > 1 && !image_axes_of(first));
}

bool are_small(const std::vector<ResultArray>& arrays) {
  return std::all_of(arrays.begin(), arrays.end(),
                     [](const ResultArray& array) { return array.info.bytes() <= kMaxExaminedBytes; });
}

/// What a result has in common with itself in an archive, where `a.b.npy` is `a_b.npy` and `a/1.png` is
/// `a.1.png`.
std::string key_of_result(std::string_view path) {
  std::string key(without_extension(path));
  std::ranges::replace_if(
      key, [](char letter) { return letter == '.' || letter == '/'; }, '_');
  return key;
}

class Comparer {
 public:
  Comparer(const CompareSettings& settings, CompareObserver& observer)
      : settings_(settings), observer_(observer), reader_(settings.raw, settings.array) {}

  void compare_folders(const std::string& got, const std::string& want) {
    Warnings warnings;
    const std::vector<Listed> at_hand = listed(got, warnings);
    const std::vector<Listed> wanted = listed(want, warnings);
    observer_.warned(warnings);
    require(!wanted.empty() || !at_hand.empty(), "{} and {} hold no tensor or PNG files", got, want);
    const bool by_key =
        std::ranges::any_of(at_hand, &Listed::is_member) || std::ranges::any_of(wanted, &Listed::is_member);
    const auto stem_of = [&](const Listed& file) {
      return by_key ? key_of_result(file.name) : std::string(without_extension(file.name));
    };
    std::multimap<std::string, const Listed*> unpaired;
    for (const Listed& file : at_hand) unpaired.emplace(stem_of(file), &file);
    std::set<std::string_view> wanted_names;
    for (const Listed& file : wanted) wanted_names.insert(file.name);
    for (const Listed& file : wanted) {
      auto [partner, end] = unpaired.equal_range(stem_of(file));
      // A file whose very name is wanted is kept for that.
      while (partner != end && partner->second->name != file.name &&
             wanted_names.contains(partner->second->name))
        ++partner;
      for (auto other = partner; other != end; ++other)
        partner = other->second->name == file.name ? other : partner;
      if (partner == end) {
        observer_.unpaired(file.path, true);
      } else {
        compare_files(unpaired.extract(partner).mapped()->path, file.path, true);
      }
    }
    for (const auto& [stem, file] : unpaired) observer_.unpaired(file->path, false);
  }

  void compare_files(const std::string& got, const std::string& want, bool in_folders) {
    if (const auto fault = input_fault_of([&] { compare_arrays(got, want, in_folders); }))
      observer_.failed(*fault);
  }

 private:
  struct Listed {
    std::string path;
    std::string name;  ///< Below its folder, or within its archive.
    bool is_member;
  };

  std::vector<Listed> listed(const std::string& folder, Warnings& warnings) {
    std::vector<Listed> files;
    for (const std::string& name : reader_.list(folder, false, warnings)) {
      const std::string path = path_below(folder, name);
      const std::optional<MemberPath> inside = member_path(path);
      files.push_back({path, inside ? inside->member : name, inside.has_value()});
    }
    return files;
  }

  void compare_arrays(const std::string& got, const std::string& want, bool in_folders) {
    const Pairs pairs =
        pair_up(reader_.open_with_siblings(got), reader_.open_with_siblings(want), in_folders);
    if (pairs.want.empty()) return;
    std::vector<ArrayComparison> comparisons = compare_pairs(pairs, settings_.tolerance);
    std::optional<Cause> order;
    if (!are_equal(comparisons) && may_be_voxels(pairs.want) && may_be_voxels(pairs.got)) {
      if (settings_.unordered) {
        comparisons = compare_sorted(pairs, settings_.tolerance);
      } else if (are_small(pairs.want) && are_small(pairs.got) &&
                 are_equal(compare_sorted(pairs, settings_.tolerance))) {
        order = {"order", message("the same {} in another order, which `unordered` accepts",
                                  find_array(pairs.want, "coords") == nullptr ? "rows" : "voxels")};
      }
    }
    for (ArrayComparison& found : comparisons) {
      if (!found.is_equal()) found.cause = order ? order : find_cause(found);
      observer_.compared(found);
    }
  }

  /// By name; a file of one array pairs with whichever leading array is left.
  Pairs pair_up(std::vector<ResultArray> got, std::vector<ResultArray> want, bool in_folders) {
    Pairs pairs;
    const auto pair = [&](const ResultArray& from_got, const ResultArray& from_want) {
      add_pair(from_got, from_want, pairs);
      got.erase(got.begin() + (&from_got - got.data()));
      want.erase(want.begin() + (&from_want - want.data()));
    };
    require<SettingError>(!settings_.array || find_array(got, *settings_.array) != nullptr ||
                              find_array(want, *settings_.array) != nullptr,
                          "neither {} nor {} holds an array '{}'", got.front().path, want.front().path,
                          settings_.array.value_or(""));
    if (settings_.array || (got.size() == 1 && want.size() == 1)) {
      pair(main_array(got, settings_.array), main_array(want, settings_.array));
      return pairs;
    }
    const bool got_is_single = !holds_many(got.front().format);
    const bool want_is_single = !holds_many(want.front().format);
    if (got_is_single && want_is_single) {
      pair(got.front(), want.front());
    } else if (got_is_single && find_array(want, got.front().info.name) == nullptr) {
      pair(got.front(), main_array(want, std::nullopt));
    } else if (want_is_single && find_array(got, want.front().info.name) == nullptr) {
      pair(main_array(got, std::nullopt), want.front());
    }
    pair_by_name(got, want, pairs);
    // Two files that were named are compared as such, whatever lies beside only one of them.
    if (!in_folders && got_is_single && want_is_single) return pairs;
    for (const ResultArray& array : want) observer_.unpaired(array.label(), true);
    for (const ResultArray& array : got) observer_.unpaired(array.label(), false);
    return pairs;
  }

  /// Leaves in `got` and `want` the arrays that have no partner.
  void pair_by_name(std::vector<ResultArray>& got, std::vector<ResultArray>& want, Pairs& pairs) const {
    std::multimap<std::string, ResultArray> unpaired;
    for (ResultArray& array : std::exchange(got, {})) unpaired.emplace(array.info.name, array);
    for (ResultArray& array : std::exchange(want, {})) {
      const auto partner = unpaired.lower_bound(array.info.name);
      if (partner == unpaired.end() || partner->first != array.info.name) {
        want.push_back(std::move(array));
      } else {
        add_pair(std::move(unpaired.extract(partner).mapped()), std::move(array), pairs);
      }
    }
    for (auto& [name, array] : unpaired) got.push_back(std::move(array));
  }

  /// Each side learns from the other what its own file does not say.
  void add_pair(ResultArray got, ResultArray want, Pairs& pairs) const {
    const ResultReader by_model({});
    // The flags describe the leading array.
    const ResultReader& reader = pairs.want.empty() ? reader_ : by_model;
    if (!pairs.want.empty() && got.is_untyped) {
      const Shape& leading = pairs.want.front().info.shape;
      give_usual_type(want, leading.empty() ? 0 : leading[0]);
    }
    reader.give_type(want, got.is_untyped ? nullptr : &got.info);
    reader.give_type(got, &want.info);
    for (const auto& [own, other] : {std::pair(&got.info, &want.info), std::pair(&want.info, &got.info)}) {
      if (own->element == Element::u16 && other->element == Element::bf16) own->element = Element::bf16;
      if (own->name.empty()) own->name = other->name;
    }
    pairs.got.push_back(std::move(got));
    pairs.want.push_back(std::move(want));
  }

  const CompareSettings& settings_;
  CompareObserver& observer_;
  ResultReader reader_;
};

}  // namespace

void compare_results(const std::string& got, const std::string& want, const CompareSettings& settings,
                     CompareObserver& observer) {
  for (const std::string& path : {got, want}) {
    if (!size_at(path)) return observer.failed(fmt::format("{}: {}", path, last_error()));
  }
  require<SettingError>(holds_files(got) == holds_files(want),
                        "compare takes two files or two folders, either of which may be an archive");
  Comparer comparer(settings, observer);
  holds_files(got) ? comparer.compare_folders(got, want) : comparer.compare_files(got, want, false);
}

}  // namespace tensorprep
