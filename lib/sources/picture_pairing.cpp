#include "lib/sources/picture_pairing.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <unordered_map>

#include "lib/files/paths.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

bool share_extension(const PairingName& one, const PairingName& other) {
  return lower_case(extension_of(one.path)) == lower_case(extension_of(other.path));
}

/// The stem, and then what is left as each leading folder is taken off, where that is allowed.
std::vector<std::string_view> endings_of(const PairingName& name) {
  std::vector<std::string_view> endings{shared_stem(name.path)};
  while (name.origin != NameOrigin::folder && endings.back().find('/') != std::string_view::npos)
    endings.push_back(endings.back().substr(endings.back().find('/') + 1));
  return endings;
}

/// Keeps the candidates that `is_better` accepts, if it accepts any.
template <class Predicate>
void prefer(std::vector<std::size_t>& candidates, const Predicate& is_better) {
  if (candidates.size() > 1 && std::ranges::any_of(candidates, is_better))
    std::erase_if(candidates, std::not_fn(is_better));
}

class LabelIndex {
 public:
  explicit LabelIndex(std::span<const PairingName> labels) : labels_(labels), by_ending_(labels.size()) {
    for (std::size_t label = 0; label < labels.size(); ++label) {
      for (const std::string_view ending : endings_of(labels[label])) by_ending_[ending].push_back(label);
    }
  }

  /// The labels that share this ending with the picture, and of those the ones that fit it best.
  [[nodiscard]] std::vector<std::size_t> find(const PairingName& picture, std::string_view ending) const {
    const auto listed = by_ending_.find(ending);
    if (listed == by_ending_.end()) return {};
    const auto is_whole = [&](std::size_t label) { return shared_stem(labels_[label].path) == ending; };
    // Unless the user chose the very file, one of the two names must be whole, or train/1 would pair with
    // val/1.
    std::vector<std::size_t> found;
    std::ranges::copy_if(listed->second, std::back_inserter(found), [&](std::size_t label) {
      return ending == shared_stem(picture.path) || is_whole(label) ||
             labels_[label].origin == NameOrigin::user;
    });
    prefer(found, is_whole);
    prefer(found, [&](std::size_t label) {
      return without_extension(labels_[label].path) == without_extension(picture.path);
    });
    prefer(found, [&](std::size_t label) { return share_extension(labels_[label], picture); });
    return found;
  }

 private:
  std::span<const PairingName> labels_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> by_ending_;
};

}  // namespace

std::string_view shared_stem(std::string_view path) {
  constexpr std::array<std::string_view, 3> kCityscapesEndings{"_leftImg8bit", "_gtFine_", "_gtCoarse_"};
  std::string_view stem = without_extension(path);
  const std::size_t start = stem.size() - file_name_of(stem).size();
  for (const std::string_view ending : kCityscapesEndings) stem = stem.substr(0, stem.find(ending, start));
  return stem;
}

std::vector<PairedLabels> pair_with_pictures(std::span<const ListedPicture> pictures,
                                             std::span<const PairingName> labels) {
  // A label goes to the picture that shares the longest ending with it, and then to the very file that it
  // names.
  using Fit = std::pair<std::size_t, bool>;
  struct Claim {
    Fit fit;
    std::string_view picture;
    bool is_contested = false;
  };
  const LabelIndex index(labels);
  std::vector<Claim> claims(labels.size());
  std::vector<PairedLabels> pairs(pictures.size());
  std::vector<std::size_t> lengths(pictures.size());
  const auto fit_of = [&](std::size_t picture, std::size_t label) {
    return Fit(lengths[picture], labels[label].origin == NameOrigin::file &&
                                     share_extension(labels[label], pictures[picture].name));
  };
  for (std::size_t picture = 0; picture < pictures.size(); ++picture) {
    for (const std::string_view ending : endings_of(pictures[picture].name)) {
      pairs[picture].labels = index.find(pictures[picture].name, ending);
      lengths[picture] = ending.size();
      if (!pairs[picture].labels.empty()) break;
    }
    for (const std::size_t label : pairs[picture].labels) {
      const Claim own{fit_of(picture, label), without_extension(pictures[picture].path)};
      Claim& claim = claims[label];
      if (own.fit > claim.fit) claim = own;
      if (own.fit == claim.fit && own.picture != claim.picture) claim.is_contested = true;
    }
  }
  for (std::size_t picture = 0; picture < pictures.size(); ++picture) {
    PairedLabels& paired = pairs[picture];
    std::erase_if(paired.labels,
                  [&](std::size_t label) { return claims[label].fit != fit_of(picture, label); });
    paired.is_contested =
        std::ranges::any_of(paired.labels, [&](std::size_t label) { return claims[label].is_contested; });
  }
  return pairs;
}

}  // namespace tensorprep
