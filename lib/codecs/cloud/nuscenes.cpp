#include "lib/codecs/cloud/nuscenes.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>
#include <unordered_map>

#include "lib/codecs/labels/json_rows.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

std::string_view text_of(JsonRow row, std::string_view key) { return column_of<std::string_view>(row, key); }

template <std::size_t kCount>
std::array<double, kCount> numbers_of(JsonRow row, std::string_view key) {
  const auto list = column_of<simdjson::dom::array>(row, key);
  std::array<double, kCount> numbers{};
  bool is_sound = list.size() == kCount;
  for (std::size_t at = 0; is_sound && at < kCount; ++at) is_sound = list.at(at).get(numbers[at]) == 0;
  require(is_sound, "the {} of {} is not {} numbers", key, excerpt(text_of(row, "token")), kCount);
  return numbers;
}

Pose pose_of(JsonRow row) { return {numbers_of<4>(row, "rotation"), numbers_of<3>(row, "translation")}; }

/// Reads the tables in an order in which each tells which rows of the next are the lidar's, so that the
/// others are never kept.
class TableReader {
 public:
  TableReader(const NuScenes::OpenTable& open, std::size_t piece_bytes, NuScenes& tables)
      : open_(open), piece_bytes_(piece_bytes), samples_(tables.samples), turns_(tables.turns) {}

  void read_samples() {
    const auto read = [](JsonRow row) {
      return std::optional(
          NuScenes::Moment{std::string(text_of(row, "token")), column_of<double>(row, "timestamp")});
    };
    read_table("sample.json", read, [&](NuScenes::Moment sample) { samples_.push_back(std::move(sample)); });
  }

  void read_mountings() {
    std::set<std::string, std::less<>> lidars;
    const auto read_sensor = [](JsonRow row) {
      return text_of(row, "channel") == "LIDAR_TOP" ? std::optional<std::string>(text_of(row, "token"))
                                                    : std::nullopt;
    };
    read_table("sensor.json", read_sensor, [&](std::string token) { lidars.insert(std::move(token)); });
    using Mounting = std::pair<std::string, Pose>;
    const auto read = [&](JsonRow row) -> std::optional<Mounting> {
      if (!lidars.contains(text_of(row, "sensor_token"))) return std::nullopt;
      return Mounting(text_of(row, "token"), pose_of(row));
    };
    read_table("calibrated_sensor.json", read, [&](const Mounting& mounting) {
      mountings_[tokens_.emplace_back(mounting.first)] = mounting.second;
    });
  }

  void read_turns() {
    struct Row {
      NuScenes::Turn turn;
      std::string token, previous, ego_pose, key_frame_of;
    };
    const auto read = [&](JsonRow row) -> std::optional<Row> {
      const auto mounting = mountings_.find(text_of(row, "calibrated_sensor_token"));
      if (mounting == mountings_.end()) return std::nullopt;
      // GCC 12 frees a member twice if a nested initializer throws, so these are assigned one by one.
      Row kept;
      kept.turn.filename = text_of(row, "filename");
      kept.turn.timestamp = column_of<double>(row, "timestamp");
      kept.turn.mounting = mounting->second;
      kept.token = text_of(row, "token");
      kept.previous = text_of(row, "prev");
      kept.ego_pose = text_of(row, "ego_pose_token");
      if (column_of<bool>(row, "is_key_frame")) kept.key_frame_of = text_of(row, "sample_token");
      return kept;
    };
    Places by_token;
    std::unordered_map<std::string, std::size_t> key_frames;
    std::vector<std::string> previous;
    read_table("sample_data.json", read, [&](Row row) {
      by_token[tokens_.emplace_back(std::move(row.token))] = turns_.size();
      by_ego_pose_.emplace(tokens_.emplace_back(std::move(row.ego_pose)), turns_.size());
      if (!row.key_frame_of.empty()) key_frames[row.key_frame_of] = turns_.size();
      previous.push_back(std::move(row.previous));
      turns_.push_back(std::move(row.turn));
    });
    for (std::size_t turn = 0; turn < turns_.size(); ++turn) {
      turns_[turn].has_previous = !previous[turn].empty();
      turns_[turn].previous = place_in(by_token, previous[turn]);
    }
    for (NuScenes::Moment& sample : samples_) sample.key_frame = place_in(key_frames, sample.token);
  }

  void read_ego_poses() {
    // Most poses are other sensors'. These bits fit into a cache, and spare nearly all of them the map.
    std::vector<bool> may_be_used(16 * by_ego_pose_.size() + 1);
    const auto bit_of = [&](std::string_view token) {
      return std::hash<std::string_view>()(token) % may_be_used.size();
    };
    for (const auto& [token, turn] : by_ego_pose_) may_be_used[bit_of(token)] = true;
    using Found = std::pair<std::string_view, Pose>;
    const auto read = [&](JsonRow row) -> std::optional<Found> {
      const std::string_view token = text_of(row, "token");
      const auto user = may_be_used[bit_of(token)] ? by_ego_pose_.find(token) : by_ego_pose_.end();
      if (user == by_ego_pose_.end()) return std::nullopt;
      return Found(user->first, pose_of(row));
    };
    read_table("ego_pose.json", read, [&](const Found& found) {
      for (auto [user, end] = by_ego_pose_.equal_range(found.first); user != end; ++user)
        turns_[user->second].ego = found.second;
    });
  }

 private:
  using Places = std::unordered_map<std::string_view, std::size_t>;

  static std::optional<std::size_t> place_in(const auto& places, const std::string& token) {
    const auto found = places.find(token);
    return found == places.end() ? std::nullopt : std::optional(found->second);
  }

  void read_table(std::string_view name, const auto& read, const auto& keep) const {
    const NamedPart table = open_(name);
    explained(table.name, [&] { read_rows(*table.content, piece_bytes_, read, keep); });
  }

  const NuScenes::OpenTable& open_;
  std::size_t piece_bytes_;
  std::vector<NuScenes::Moment>& samples_;
  std::vector<NuScenes::Turn>& turns_;
  std::deque<std::string> tokens_;  // The keys of the maps point into these.
  std::unordered_map<std::string_view, Pose> mountings_;
  std::unordered_multimap<std::string_view, std::size_t> by_ego_pose_;
};

Transform global_from_ego(const NuScenes::Turn& turn) {
  require(turn.ego.has_value(), "ego_pose.json has no pose for {}", turn.filename);
  return transform_of(*turn.ego);
}

}  // namespace

NuScenes::NuScenes(const OpenTable& open, std::size_t piece_bytes) {
  TableReader reader(open, piece_bytes, *this);
  reader.read_samples();
  reader.read_mountings();
  reader.read_turns();
  reader.read_ego_poses();
}

std::vector<ListedSweep> NuScenes::sweeps_of(const Moment& sample, std::size_t count, SweepRule rule) const {
  require(sample.key_frame.has_value(), "sample_data.json has no key frame of LIDAR_TOP for it");
  const Turn& key = turns[*sample.key_frame];
  const Transform key_from_global =
      product_of(inverse_of(transform_of(key.mounting)), inverse_of(global_from_ego(key)));
  std::vector<ListedSweep> sweeps{{key.filename}};
  for (const Turn* turn = &key; sweeps.size() < count && turn->has_previous;) {
    require(turn->previous.has_value(), "sample_data.json lacks the row before {}", turn->filename);
    turn = &turns[*turn->previous];
    const Transform transform =
        product_of(product_of(key_from_global, global_from_ego(*turn)), transform_of(turn->mounting));
    require(std::ranges::all_of(transform, [](double value) { return std::isfinite(value); }),
            "the poses of {} and its key frame give no finite transform", turn->filename);
    // At the size of a timestamp, the two ways to get seconds differ in a lag's f32 digits.
    sweeps.push_back({turn->filename, transform,
                      rule == SweepRule::openpcdet ? 1e-6 * key.timestamp - 1e-6 * turn->timestamp
                                                   : sample.timestamp / 1e6 - turn->timestamp / 1e6});
  }
  if (rule == SweepRule::openpcdet || (rule == SweepRule::mmdet3d && sweeps.size() == 1))
    sweeps.resize(count, ListedSweep(sweeps.back()));
  return sweeps;
}

}  // namespace tensorprep
