#include "lib/sources/picture_pairing.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <unordered_map>

#include "lib/files/paths.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// What a picture's name shares with that of its labels. Cityscapes ends the two differently.
std::string_view shared_stem(const PairingName& name) {
  constexpr std::array<std::string_view, 3> kCityscapesEndings{"_leftImg8bit", "_gtFine_", "_gtCoarse_"};
  std::string_view stem = without_extension(name.path);
  const std::size_t start = stem.size() - file_name_of(stem).size();
  for (const std::string_view ending : kCityscapesEndings) stem = stem.substr(0, stem.find(ending, start));
  return stem;
}

/// The stem, and then what is left as each leading folder is taken off, where that is allowed.
std::vector<std::string_view> endings_of(const PairingName& name) {
  std::vector<std::string_view> endings{shared_stem(name)};
  while (!name.is_relative && endings.back().find('/') != std::string_view::npos)
    endings.push_back(endings.back().substr(endings.back().find('/') + 1));
  return endings;
}

/// Keeps the candidates that `is_better` accepts, if it accepts any.
template <class Predicate>
void prefer(std::vector<std::size_t>& candidates, const Predicate& is_better) {
  if (candidates.size() > 1 && std::ranges::any_of(candidates, is_better))
    std::erase_if(candidates, std::not_fn(is_better));
}

}  // namespace

std::vector<std::vector<std::size_t>> pair_with_pictures(std::span<const PairingName> pictures,
                                                         std::span<const PairingName> labels) {
  std::unordered_map<std::string_view, std::vector<std::size_t>> by_ending(labels.size());
  for (std::size_t label = 0; label < labels.size(); ++label) {
    for (const std::string_view ending : endings_of(labels[label])) by_ending[ending].push_back(label);
  }
  // The longest ending by which each label was paired, and whether pictures of two names share that.
  struct Claim {
    std::size_t length = 0;
    std::string_view picture;
    bool is_contested = false;
  };
  std::vector<Claim> claims(labels.size());
  std::vector<std::vector<std::size_t>> pairs(pictures.size());
  for (std::size_t index = 0; index < pictures.size(); ++index) {
    const PairingName& picture = pictures[index];
    const std::string_view stem = shared_stem(picture);
    std::vector<std::size_t>& found = pairs[index];
    for (const std::string_view ending : endings_of(picture)) {
      const auto listed = by_ending.find(ending);
      if (listed == by_ending.end()) continue;
      const auto is_whole = [&](std::size_t label) { return shared_stem(labels[label]) == ending; };
      // One of the two names must be whole, or train/1 would pair with val/1.
      std::ranges::copy_if(listed->second, std::back_inserter(found),
                           [&](std::size_t label) { return ending == stem || is_whole(label); });
      prefer(found, is_whole);
      prefer(found, [&](std::size_t label) {
        return without_extension(labels[label].path) == without_extension(picture.path);
      });
      prefer(found, [&](std::size_t label) {
        return lower_case(extension_of(labels[label].path)) == lower_case(extension_of(picture.path));
      });
      for (const std::size_t label : found) {
        Claim& claim = claims[label];
        if (ending.size() > claim.length) claim = {ending.size(), stem};
        if (ending.size() == claim.length && stem != claim.picture) claim.is_contested = true;
      }
      if (!found.empty()) break;
    }
  }
  for (std::size_t index = 0; index < pictures.size(); ++index) {
    std::erase_if(pairs[index], [&](std::size_t label) {
      return claims[label].is_contested || claims[label].picture != shared_stem(pictures[index]);
    });
  }
  return pairs;
}

}  // namespace tensorprep
