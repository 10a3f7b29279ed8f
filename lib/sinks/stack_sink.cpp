#include "lib/sinks/stack_sink.hpp"

#include <algorithm>

#include "lib/files/paths.hpp"
#include "lib/sinks/ledger_files.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {

StackSink::StackSink(const SinkContext& context)
    : context_(context), paths_(output_files(context.layout, context.destination)) {
  if (context.options.dry_run) return;
  for (const std::string& path : paths_)
    stacks_.emplace_back(path == kStandardOutput ? nullptr : &files_.emplace_back(path),
                         context.destination.format);
  if (files_.empty() && context.listing.has_frames) stacks_.front().interleave();
  if (!files_.empty()) find_obsolete_files();
  if (context.options.no_manifest || paths_.front() == kStandardOutput) return;
  manifest_.emplace(paths_.front() + ".jsonl");
  manifest_->write(context.header + '\n');
}

void StackSink::store(Outcome& outcome) {
  // The committing thread sets the pace of the run, so it is left only the row's number to fill in.
  make_record(outcome, context_.destination.format == Format::png ? std::nullopt : std::optional(0));
}

void StackSink::commit(Outcome& outcome) {
  const Item& item = context_.feed.at(outcome.index).item;
  if (context_.options.list == "-" && paths_.front() != kStandardOutput) spare_input(item.input);
  if (!outcome.error.empty()) return write_record(outcome);
  if (context_.destination.format == Format::png) {
    write_picture(item, outcome.result.files);
  } else {
    append(item, outcome.result.arrays);
    set_row(outcome.receipt.record, rows_++);
  }
  write_record(outcome);
}

void StackSink::make_record(Outcome& outcome, std::optional<std::size_t> row) const {
  const Item& item = context_.feed.at(outcome.index).item;
  outcome.receipt.record = ok_record(item, outcome.result, listed(outcome.result), row);
}

void StackSink::write_record(Outcome& outcome) {
  if (!outcome.error.empty()) {
    const Item& item = context_.feed.at(outcome.index).item;
    outcome.receipt.record = failed_record(item, outcome.error, outcome.result.warnings);
    // Without its row the later ones would shift against the user's labels.
    if (!context_.options.skip_failed) abandon();
  }
  if (manifest_) manifest_->write(outcome.receipt.record + '\n');
}

bool StackSink::finish(bool complete) {
  if (totals_.empty() && !without_rows_.empty()) write_rows(without_rows_);
  if (!complete || (totals_.empty() && picture_bytes_ == 0)) abandon();
  if (abandoned_) return false;
  // All are complete before any takes its name, so that a full disk leaves the older set whole.
  for (TensorStack& stack : stacks_) stack.finish();
  if (manifest_) manifest_->finish();
  if (!files_.empty()) commit_together(files_, obsolete_);
  if (manifest_) manifest_->commit();
  return true;
}

std::vector<std::pair<std::string, std::uint64_t>> StackSink::planned_files() const {
  std::vector<std::pair<std::string, std::uint64_t>> files;
  for (std::size_t file = 0; !abandoned_ && file < paths_.size(); ++file) {
    files.emplace_back(paths_[file],
                       picture_bytes_ != 0
                           ? picture_bytes_
                           : tensor_file_bytes(context_.destination.format,
                                               share_of_file<ArrayInfo>(totals_, file, paths_.size())));
  }
  return files;
}

void StackSink::abandon() {
  abandoned_ = true;
  stacks_.clear();
  files_.clear();
  manifest_.reset();
}

/// The files of arrays that an older run wrote under this name, and that this run does not have.
std::vector<std::string> StackSink::leftover_arrays() const {
  const std::string& first = paths_.front();
  std::vector<std::string> paths = recorded_stack_files(first);
  std::erase_if(paths, [&](const std::string& path) {
    const bool is_named_as_ours = without_extension(without_extension(path)) == without_extension(first) &&
                                  extension_of(path) == lower_case(extension_of(first));
    const std::optional<FileStatus> status = status_of(path);
    const auto is_this_file = [&](const Item& item) { return status_of(item.input) == status; };
    return !is_named_as_ours || !status || std::ranges::count(paths_, path) != 0 ||
           std::ranges::any_of(context_.listing.items, is_this_file);
  });
  return paths;
}

/// Leftovers of the same command would pass for part of the new result, so they go with the older manifest.
/// Those of another command are not this run's to remove.
void StackSink::find_obsolete_files() {
  const std::string manifest = paths_.front() + ".jsonl";
  const std::string_view command =
      std::string_view(context_.header).substr(0, context_.header.find("\"settings\""));
  Warnings hints;
  for (const std::string& path : leftover_arrays()) {
    if (MappedFile(manifest).text().starts_with(command)) {
      obsolete_.push_back(path);
    } else {
      hint(hints, "{} is left from an older run of another command, and is no part of this result", path);
    }
  }
  for (const Warning& leftover : hints) context_.remark(leftover);
  obsolete_.push_back(manifest);
}

/// A list that is read as the run goes has had no check at the start.
void StackSink::spare_input(const std::string& input) {
  if (lower_case(extension_of(input)) != lower_case(extension_of(paths_.front()))) return;
  const std::optional<FileStatus> status = status_of(input);
  for (const std::string& path : paths_)
    require<SettingError>(!status || status_of(path) != status, "writing {} would replace the input {}", path,
                          input);
  std::erase_if(obsolete_, [&](const std::string& path) { return status_of(path) == status; });
}

void StackSink::write_picture(const Item& item, std::span<const EncodedFile> rows) {
  require<SettingError>(rows.size() == 1 && picture_bytes_ == 0,
                        "{} holds one picture, and {} gives {}; name a folder, with `format` png",
                        paths_.front(), item.label(),
                        picture_bytes_ == 0 ? std::to_string(rows.size()) : "another");
  picture_bytes_ = rows.front().bytes.size();
  stacks_.clear();
  if (!files_.empty()) files_.front().write(rows.front().bytes);
}

void StackSink::append(const Item& item, std::span<const Array> arrays) {
  if (totals_.empty()) first_ = item.label();
  // The other axes of a result without rows say nothing of the rest, and count only if there is no other.
  if (arrays.front().info.shape[0] == 0) {
    without_rows_.assign(arrays.begin(), arrays.end());
    return;
  }
  for (std::size_t index = 0; index < totals_.size(); ++index) {
    const Shape& total = totals_[index].shape;
    const Shape& shape = arrays[index].info.shape;
    if (!std::equal(shape.begin() + 1, shape.end(), total.begin() + 1, total.end())) {
      fail<SettingError>("{} gives {} and {} gives {}, which cannot be stacked; {}", first_,
                         shape_text({total.begin() + 1, total.end()}), item.label(),
                         shape_text({shape.begin() + 1, shape.end()}), context_.layout.stacking_advice);
    }
  }
  write_rows(arrays);
}

void StackSink::write_rows(std::span<const Array> arrays) {
  if (totals_.empty()) {
    for (const Array& array : arrays) totals_.emplace_back(array.info).shape[0] = 0;
  }
  for (std::size_t index = 0; index < totals_.size(); ++index)
    totals_[index].shape[0] += arrays[index].info.shape[0];
  if (const auto numbered = context_.layout.numbered_array; numbered && !stacks_.empty())
    set_first_column(arrays[*numbered], static_cast<std::int32_t>(rows_));
  for (std::size_t file = 0; file < stacks_.size(); ++file)
    stacks_[file].append(share_of_file(arrays, file, stacks_.size()));
}

std::vector<ListedOutput> StackSink::listed(const Result& result) const {
  std::vector<ListedOutput> outputs;
  outputs.reserve(result.files.size() + result.arrays.size());
  for (const EncodedFile& file : result.files)
    outputs.push_back({std::string(file_name_of(paths_.front())), file.info});
  for (const Array& array : result.arrays) {
    const std::string& path = paths_[std::min(outputs.size(), paths_.size() - 1)];
    outputs.push_back({std::string(file_name_of(path)), array.info});
  }
  return outputs;
}

}  // namespace tensorprep
