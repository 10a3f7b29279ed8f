#pragma once

#include <string>

#include "lib/io/file/descriptor.hpp"

namespace tensorprep {

/// A file that takes its name whole or not at all. Until `commit` it is a hidden file beside its
/// place, named after it and locked, so that the next writer takes over what a killed one left.
class AtomicFile {
 public:
  /// Creates missing folders. Waits while another process is writing the same name.
  explicit AtomicFile(std::string path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Short pieces are gathered before they are written.
  void write(std::string_view bytes);

  /// Replaces the first bytes.
  void rewrite_start(std::string_view bytes);

  /// Writes out everything, so that only the renaming is left to fail.
  void flush();
  void commit();

 private:
  void write_gathered();

  std::string path_;
  std::string temporary_;
  Descriptor file_;
  std::string gathered_;
  bool flushed_ = false;
};

void write_file(const std::string& path, std::string_view bytes);

void create_folder(const std::string& path);

/// Removes, at any depth, the hidden files that no process is still writing.
void remove_abandoned_files(const std::string& folder);

}  // namespace tensorprep
