#pragma once

// Which calibration, picture and label file belong to which scan.

#include <filesystem>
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
  /// The scan that has the best right to a file.
  struct Claim {
    std::string scan;
    bool is_exact;
    bool is_disputed = false;
  };

  struct Kind {
    SideFiles files;
    bool is_folder = false;
    /// By their folders below the kind's, and their stems.
    std::multimap<std::string, std::string> paths_by_name;
    /// The same without the last folder, so that 08/velodyne/000001 meets 08/labels/000001.
    std::multimap<std::string, std::string> paths_by_loose_name;
    std::map<std::string, Claim> claims;  ///< By path.
  };

  struct Match {
    std::vector<std::string> paths;
    bool is_exact = false;
  };

  static void add_folder(Kind& kind, Warnings& remarks);
  [[nodiscard]] Match match_of(const Kind& kind, const Item& scan) const;
  [[nodiscard]] std::string path_of(const Kind& kind, const Item& scan) const;

  std::vector<Kind> kinds_;
  std::filesystem::path here_;
};

}  // namespace tensorprep
