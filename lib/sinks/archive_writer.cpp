#include "lib/sinks/archive_writer.hpp"

#include "kernels/common/host_device.hpp"
#include "lib/codecs/file_view.hpp"
#include "lib/common/stopwatch.hpp"
#include "lib/files/tar.hpp"
#include "lib/sinks/manifest.hpp"
#include "lib/sinks/tensor_writer.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::uint64_t kEndBytes = 2 * kTarBlockBytes;

/// A run that is stopped first writes what is waiting, so on a slow disk less may wait.
constexpr double kMaxBacklogSeconds = 0.5;

/// A tiny sample takes more memory than its bytes, and a long queue of such samples gains nothing.
constexpr std::uint64_t kMinCountedBytes = 64 << 10;

}  // namespace

ArchiveFile::ArchiveFile(const std::string& path, const FileOwner* owner, bool dry_run) {
  if (!dry_run) file_.emplace_back(path, owner);
}

std::uint64_t ArchiveFile::size() const { return members_end_ + kEndBytes; }

void ArchiveFile::commit(std::span<const std::string> obsolete) {
  if (file_.empty()) return;
  file_.front().write_at(members_end_, std::string(kEndBytes, '\0'));
  commit_together(file_, obsolete);
}

ArchiveWriter::ArchiveWriter(const SinkContext& context)
    : context_(context), suffixes_(output_suffixes(context.layout, context.destination)) {}

void ArchiveWriter::prepare(Outcome& outcome, const std::string& archive) const {
  const Entry& entry = context_.feed.at(outcome.index);
  const std::string key = member_key(entry.item.name);
  const std::string_view top = std::string_view(key).substr(0, key.find('/'));
  require(
      top == key || !top.starts_with("__") || !top.substr(2).ends_with("__"),
      "WebDataset would skip it, as it does all of a top folder named like {}; rename that, or give `root`",
      top);
  std::vector<Member> members;
  std::vector<std::string> taken;
  const auto add = [&](const std::string& suffix, Member member) {
    // WebDataset reads a suffix in lower case, and refuses a sample that has one twice.
    require(
        std::ranges::count(taken, lower_case(suffix)) == 0,
        "its archive has another {}{}, which would be carried along{}", key, suffix,
        std::ranges::count(suffixes_, lower_case(suffix)) != 0 ? message("; choose another `format`") : "");
    if (!entry.companions.empty()) taken.push_back(lower_case(suffix));
    member.header = tar_header(key + suffix, member.size);
    members.push_back(std::move(member));
  };
  std::vector<ListedOutput> listed;
  for (EncodedFile& file : std::exchange(outcome.result.files, {})) {
    const std::string suffix = context_.layout.has_many_files
                                   ? numbered_suffix(context_.layout, context_.destination, listed.size())
                                   : suffixes_.front();
    listed.push_back({archive, file.info, key + suffix});
    add(suffix, {.size = file.bytes.size(), .bytes = std::move(file.bytes)});
  }
  const std::vector<Array> arrays = std::exchange(outcome.result.arrays, {});
  for (std::size_t file = 0; !arrays.empty() && file < suffixes_.size(); ++file) {
    const std::span<const Array> share = share_of_file<Array>(arrays, file, suffixes_.size());
    std::vector<ArrayInfo> infos;
    for (const Array& array : share)
      listed.push_back({archive, infos.emplace_back(array.info), key + suffixes_[file]});
    add(suffixes_[file], {.size = tensor_file_bytes(context_.destination.format, infos),
                          .arrays = {share.begin(), share.end()}});
  }
  for (const auto& [suffix, content] : entry.companions) {
    const std::uint64_t size = content->size();
    const auto read = [&, &part = *content] { return std::string(read_whole(part).text()); };
    add(suffix, {.size = size, .bytes = size == 0 ? "" : explained("its " + suffix, read)});
  }
  outcome.receipt.record = ok_record(entry.item, outcome.result, listed, std::nullopt);
  outcome.receipt.prepared = std::move(members);
}

void ArchiveWriter::place(Outcome& outcome, ArchiveFile& archive) {
  if (!outcome.error.empty()) {
    outcome.receipt.record =
        failed_record(context_.feed.at(outcome.index).item, outcome.error, outcome.result.warnings);
    return;
  }
  ArchiveFile::Placed placed{archive.members_end_, 0,
                             std::any_cast<std::vector<Member>>(std::move(outcome.receipt.prepared))};
  for (const Member& member : placed.members)
    archive.members_end_ += member.header.size() + round_up(member.size, kTarBlockBytes);
  placed.counted_bytes = std::max(archive.members_end_ - placed.offset, kMinCountedBytes);
  if (archive.file_.empty()) return;
  const std::scoped_lock lock(mutex_);
  archive.waiting_.push_back(std::move(placed));
  if (archive.has_caught_up()) {
    unattended_.push_back(&archive);
    changed_.notify_one();
  }
  ++archive.unwritten_;
  unwritten_bytes_ += archive.waiting_.back().counted_bytes;
}

void ArchiveWriter::write_placed(std::uint64_t max_bytes) try {
  const auto has_room = [&] {
    return unwritten_bytes_ <= max_bytes &&
           static_cast<double>(unwritten_bytes_) * recent_seconds_ <= kMaxBacklogSeconds * recent_bytes_;
  };
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return has_failed_ || !unattended_.empty() || has_room(); });
    if (has_failed_ || unattended_.empty()) return;
    ArchiveFile& archive = *unattended_.front();
    unattended_.pop_front();
    lock.unlock();
    write_waiting(archive);
  }
} catch (...) {
  // What is left will never be written, so no thread may wait for that.
  const std::scoped_lock lock(mutex_);
  has_failed_ = true;
  changed_.notify_all();
  throw;
}

void ArchiveWriter::write_waiting(ArchiveFile& archive) {
  std::unique_lock lock(mutex_);
  do {
    ArchiveFile::Placed placed = std::move(archive.waiting_.front());
    archive.waiting_.pop_front();
    const std::uint64_t bytes = placed.counted_bytes;
    lock.unlock();
    double seconds = 0;
    {
      const Stopwatch watch(seconds);
      write(archive.file_.front(), std::move(placed));
    }
    lock.lock();
    constexpr double kFading = 0.99;
    recent_bytes_ = kFading * recent_bytes_ + static_cast<double>(bytes);
    recent_seconds_ = kFading * recent_seconds_ + seconds;
    unwritten_bytes_ -= bytes;
    if (unwritten_bytes_ <= context_.max_unwritten_bytes) changed_.notify_all();
  } while (--archive.unwritten_ != 0);
}

void ArchiveWriter::write(const AtomicFile& file, ArchiveFile::Placed placed) const {
  for (Member& member : placed.members) {
    placed.offset += member.header.size();
    // The padding after a member is left as a gap, which reads as zeros.
    FileRange range(file, placed.offset, std::move(member.header));
    if (!member.arrays.empty()) write_tensor_file(range, context_.destination.format, member.arrays);
    range.write(member.bytes);
    range.finish();
    placed.offset += round_up(member.size, kTarBlockBytes);
  }
}

}  // namespace tensorprep
