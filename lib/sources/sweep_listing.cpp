#include "lib/sources/sweep_listing.hpp"

#include <filesystem>

#include "lib/codecs/cloud/nuscenes.hpp"
#include "lib/codecs/cloud/sweep_lines.hpp"
#include "lib/files/input_stream.hpp"
#include "lib/files/paths.hpp"
#include "lib/sources/file_part.hpp"

namespace tensorprep {
namespace {

namespace fs = std::filesystem;

/// A file whose absence is reported with the place that lists it.
class ListedFile : public FilePart {
 public:
  ListedFile(std::string path, std::string place) : FilePart(std::move(path)), place_(std::move(place)) {}

  [[nodiscard]] std::uint64_t size() const override {
    std::uint64_t bytes = 0;
    if (const auto fault = input_fault_of([&] { bytes = FilePart::size(); }))
      fail("{} (listed in {})", *fault, place_);
    return bytes;
  }

 private:
  std::string place_;
};

/// A file that takes long enough to read for the user to stop the run meanwhile.
class LongFile : public FilePart {
 public:
  LongFile(std::string path, std::function<bool()> should_stop)
      : FilePart(std::move(path)), should_stop_(std::move(should_stop)) {}

  void read(std::uint64_t offset, std::span<std::byte> out) const override {
    if (should_stop_()) throw Interrupted();
    FilePart::read(offset, out);
  }

 private:
  std::function<bool()> should_stop_;
};

class SweepListing : public Listing {
 public:
  explicit SweepListing(bool lidar2sensor) : lidar2sensor_(lidar2sensor) { has_containers = true; }

  /// Reading every sweep again for a checksum would take as long as the work itself, so the stamp holds each
  /// file's inode and ctime instead.
  [[nodiscard]] InputStamp stamp(std::size_t item) const override {
    std::vector<ListedSweep> sweeps;
    if (!items[item].fault.empty() || input_fault_of([&] { sweeps = sweeps_of(item); })) return {};
    std::string all;
    for (const ListedSweep& sweep : sweeps) {
      const InputStamp of_file = InputStamp::of_file(sweep.path);
      if (of_file.size_and_time.empty()) return {};
      all += of_file.text();
      all.append(reinterpret_cast<const char*>(&sweep.time_lag), sizeof sweep.time_lag);
      if (sweep.transform)
        all.append(reinterpret_cast<const char*>(sweep.transform->data()), sizeof(Transform));
    }
    return {fmt::format("{}+{}", sweeps.size(), checksum_of(all))};
  }

  [[nodiscard]] std::string checksum(std::size_t /*item*/) const override { return {}; }

  [[nodiscard]] std::string naming_advice(std::size_t first, std::size_t second) const override {
    return fmt::format("; see {} and {}", place_of(first), place_of(second));
  }

 protected:
  void add_cloud(std::string key_frame, const std::string& name, const std::string& fault) {
    Item& item = items.emplace_back(Item{std::move(key_frame), safe_relative_path(name), {.cloud = name}});
    if (!fault.empty() || item.name.empty())
      item.fault = fmt::format("{}: {}", place_of(items.size() - 1),
                               fault.empty() ? "no file can have its name" : fault);
  }

 private:
  /// With the paths that lead to them from here. @throws InputError
  [[nodiscard]] virtual std::vector<ListedSweep> sweeps_of(std::size_t item) const = 0;

  /// Where the user finds what is said of this cloud.
  [[nodiscard]] virtual std::string place_of(std::size_t item) const = 0;

  void open(Entry& entry) override {
    std::vector<ListedSweep> sweeps;
    const std::string place = place_of(entry.place);
    if (const auto fault = input_fault_of([&] { sweeps = sweeps_of(entry.place); })) {
      entry.sample.error = place + ": " + *fault;
      return;
    }
    const auto files = std::make_shared<ScanFiles>(ScanFiles{.time_lag = sweeps.front().time_lag});
    for (ListedSweep& sweep : std::span(sweeps).subspan(1)) {
      if (lidar2sensor_ && sweep.transform) sweep.transform = through_lidar2sensor(*sweep.transform);
      files->older_sweeps.push_back(
          {{sweep.path, std::make_shared<ListedFile>(sweep.path, place)}, sweep.transform, sweep.time_lag});
    }
    const std::string& key_frame = sweeps.front().path;
    entry.sample = {key_frame, std::make_shared<ListedFile>(key_frame, place)};
    entry.sample.scan_files = files;
  }

  bool lidar2sensor_;
};

class LineListing : public SweepListing {
 public:
  LineListing(std::string path, bool lidar2sensor)
      : SweepListing(lidar2sensor),
        path_(std::move(path)),
        lines_(explained(path_, [&] { return read_sweep_lines(read_file(path_, kMaxJsonBytes)); })) {
    const fs::path base = find_base();
    for (SweepLine& line : lines_) {
      for (ListedSweep& sweep : line.sweeps) {
        if (sweep.path.empty()) continue;
        if (!base.empty()) sweep.path = base / sweep.path;
        side_files.push_back(sweep.path);
      }
      const bool has_key_frame = !line.sweeps.empty() && !line.sweeps.front().path.empty();
      add_cloud(has_key_frame ? line.sweeps.front().path : fmt::format("{}:{}", path_, line.number),
                line.name, line.fault);
    }
    std::ranges::sort(side_files);
    side_files.erase(std::ranges::unique(side_files).begin(), side_files.end());
  }

 private:
  /// Relative paths start at the working folder, as those of other lists do, or else at the list's own. The
  /// first key frame that is found decides for all, so that no cloud mixes the files of two folders.
  fs::path find_base() {
    fs::path own = fs::path(path_).parent_path();
    for (const SweepLine& line : lines_) {
      if (own.empty() || !line.fault.empty() || line.sweeps.front().path.starts_with('/')) continue;
      const std::string& key_frame = line.sweeps.front().path;
      const std::optional<FileStatus> here = status_of(key_frame);
      const std::optional<FileStatus> beside = status_of(own / key_frame);
      if (here && beside && here != beside)
        hint(remarks, "the paths in {} are taken from the working folder, though {} exists too", path_,
             (own / key_frame).native());
      if (here) break;
      if (beside) return own;
    }
    return {};
  }

  [[nodiscard]] std::vector<ListedSweep> sweeps_of(std::size_t item) const override {
    return lines_[item].sweeps;
  }

  [[nodiscard]] std::string place_of(std::size_t item) const override {
    return fmt::format("{}, line {}", path_, lines_[item].number);
  }

  std::string path_;
  std::vector<SweepLine> lines_;
};

/// A cloud's matrices are computed when it is opened, since a shard needs few of them.
class NuScenesListing : public SweepListing {
 public:
  NuScenesListing(std::string folder, NuScenes tables, int count, SweepRule rule, bool lidar2sensor)
      : SweepListing(lidar2sensor),
        folder_(std::move(folder)),
        tables_(std::move(tables)),
        count_(count),
        rule_(rule) {
    // The devkit is given the folder above, so a link to the tables does not lead the search elsewhere.
    const fs::path root = (fs::path(folder_) / "..").lexically_normal();
    const std::string prefix = root == "." ? "" : (root / "").native();
    for (NuScenes::Turn& turn : tables_.turns) side_files.push_back(turn.filename.insert(0, prefix));
    for (const NuScenes::Moment& sample : tables_.samples)
      add_cloud(sample.key_frame ? tables_.turns[*sample.key_frame].filename : folder_, sample.token, "");
  }

 private:
  [[nodiscard]] std::vector<ListedSweep> sweeps_of(std::size_t item) const override {
    return tables_.sweeps_of(tables_.samples[item], count_, rule_);
  }

  [[nodiscard]] std::string place_of(std::size_t /*item*/) const override { return folder_; }

  std::string folder_;
  NuScenes tables_;
  int count_;
  SweepRule rule_;
};

}  // namespace

std::shared_ptr<Listing> list_sweep_file(const std::string& path, bool lidar2sensor) {
  return std::make_shared<LineListing>(path, lidar2sensor);
}

std::shared_ptr<Listing> list_nuscenes(const std::string& folder, int count, SweepRule rule,
                                       bool lidar2sensor, const std::function<bool()>& should_stop) {
  require(status_of(fs::path(folder) / "sample.json").has_value(),
          "{} has no sample.json; `nuscenes` takes a folder of tables, such as nuscenes/v1.0-mini", folder);
  NuScenes tables([&](std::string_view name) {
    const std::string path = fs::path(folder) / name;
    return NamedPart{path, std::make_shared<LongFile>(path, should_stop)};
  });
  require(!tables.samples.empty(), "the tables in {} have no samples", folder);
  return std::make_shared<NuScenesListing>(folder, std::move(tables), count, rule, lidar2sensor);
}

}  // namespace tensorprep
