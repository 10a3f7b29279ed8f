#pragma once

// Which calibration, picture and label file belong to which scan.

#include <array>
#include <map>

#include "lib/codecs/cloud/scan_files.hpp"
#include "lib/common/warnings.hpp"
#include "lib/sources/item.hpp"

namespace tensorprep {

/// Files of one kind that go with scans.
struct SideFiles {
  std::string path;       ///< Of a folder with a file for each scan, or of one file for all.
  std::string_view noun;  ///< Such as "calibration".
  std::span<const std::string_view> extensions;  ///< The first is the usual one.
  std::optional<NamedPart> ScanFiles::*member;
  bool may_be_shared = true;  ///< Whether one file may serve several scans.
};

class ScanPairing {
 public:
  /// Goes through the folders. @throws SettingError if several scans would share a file that they cannot.
  ScanPairing(std::span<const SideFiles> kinds, std::span<const Item> scans, Warnings& remarks);

  /// @throws InputError if the scan lacks one of its files, or it is not clear which one is its own.
  [[nodiscard]] std::shared_ptr<const ScanFiles> files_of(const Item& scan) const;

  /// Changes whenever one of the scan's files does.
  [[nodiscard]] std::string stamp_of(const Item& scan) const;

  /// Of every file that may be read.
  [[nodiscard]] std::vector<std::string> paths() const;

 private:
  /// A name has a key for each way to match it, from the strictest on.
  static constexpr std::size_t kMatches = 3;

  struct Kind {
    SideFiles files;
    bool is_folder = false;
    std::array<std::multimap<std::string, std::string>, kMatches> paths_by_key;
  };

  [[nodiscard]] std::string path_of(const Kind& kind, const Item& scan) const;

  std::vector<Kind> kinds_;
  std::array<std::map<std::string, std::size_t>, kMatches> scans_by_key_;
};

}  // namespace tensorprep
