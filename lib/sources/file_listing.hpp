#pragma once

#include <map>

#include "lib/files/input_stream.hpp"
#include "lib/sources/box_file.hpp"
#include "lib/sources/find_inputs.hpp"
#include "lib/sources/frames.hpp"
#include "lib/sources/scan_pairing.hpp"

namespace tensorprep {

struct FileRules {
  InputKinds kinds;
  std::optional<FrameRules> frames;  ///< None for a job that reads no frames.
  std::optional<BoxFile> boxes;
  std::vector<SideFiles> scan_files;
  /// A list on standard input is read as the run goes. The results must go to one file.
  bool follows_list = false;
  bool results_depend_on_position = false;  ///< As random crops do.
  bool reads_class_numbers = false;         ///< From the `.cls` members of archives, for `list_contents`.
};

/// A sample for each file that the user named, listed, or has in a folder, and for each member and frame of
/// those that were named. One thread opens entries at a time.
class FileListing : public Listing {
 public:
  FileListing(InputOptions options, FileRules rules, OutputPlace output);

  /// Replaces each archive and each file of frames with the items that it holds. Only pipes stay as they are.
  void list_contents();

  /// Lets each item be opened more than once, by keeping the content of those that are pipes.
  void hold_pipes();

  /// After `list_contents`: whether the item can be reached only by reading its container from the start.
  [[nodiscard]] bool is_sequential(std::size_t item) const;

  std::unique_ptr<Unpacker> unpack(std::size_t item, const std::function<bool()>& should_stop) override;
  bool list_more(const std::function<bool()>& should_stop) override;
  [[nodiscard]] InputStamp stamp(std::size_t item) const override;
  [[nodiscard]] std::string checksum(std::size_t item) const override;
  [[nodiscard]] std::string read_checksum(std::size_t item) const override;
  [[nodiscard]] std::string naming_advice(std::size_t first, std::size_t second) const override;

 private:
  /// An input that `list_contents` has taken apart.
  struct Container {
    Item item;
    InputStamp stamp;  // From before it was read.
    std::size_t first_item = 0;
  };

  /// What `list_contents` keeps of an item. Its content is null if the container has to be read again for it.
  struct Contained {
    std::shared_ptr<const Container> container;
    std::shared_ptr<const Part> content;
    std::vector<Companion> companions;
  };

  void open(Entry& entry) override;
  void add_side_data(Entry& entry) const override;
  [[nodiscard]] const Contained* contained(std::size_t item) const;
  [[nodiscard]] std::unique_ptr<Unpacker> unpack(const Item& input, const std::function<bool()>& should_stop,
                                                 Warnings& hints) const;
  void read_again(const Container& container, Entry& entry);

  InputOptions options_;
  FileRules rules_;
  OutputPlace output_;
  std::optional<ScanPairing> scan_pairing_;
  std::vector<std::string> checksums_;  // Empty unless the results go to a folder, which can be resumed.
  std::vector<Contained> contained_;    // Empty, or one for each item.
  std::map<std::size_t, std::shared_ptr<const Part>> pipes_;

  // The container that is being read again, and the item that it gives next.
  const Container* cursor_container_ = nullptr;
  std::unique_ptr<Unpacker> cursor_;
  std::size_t cursor_item_ = 0;
  Warnings told_already_;

  std::optional<InputStream> list_;
  bool list_has_inputs_ = false;
};

}  // namespace tensorprep
