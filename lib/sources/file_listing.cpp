#include "lib/sources/file_listing.hpp"

#include "lib/common/parallel.hpp"
#include "lib/sources/archive_members.hpp"
#include "lib/sources/class_numbers.hpp"
#include "lib/sources/file_part.hpp"

namespace tensorprep {
namespace {

bool is_pipe(const Item& item) {
  return item.is_standard_input || status_of(item.input).value_or(FileStatus{}).is_special;
}

}  // namespace

FileListing::FileListing(InputOptions options, FileRules rules, OutputPlace output)
    : options_(std::move(options)), rules_(std::move(rules)), output_(std::move(output)) {
  if (rules_.frames)
    rules_.kinds.classify = [frames = *rules_.frames](Item& item) { classify_frames(item, frames); };
  if (rules_.boxes) remarks = rules_.boxes->remarks();
  is_growing = rules_.follows_list;
  InputOptions named = options_;
  if (is_growing) named.list.reset();
  if (!is_growing || !named.inputs.empty()) items = find_inputs(named, rules_.kinds, output_, remarks);
  for (const Item& item : items) {
    has_frames |= item.holds == Holds::frames;
    has_containers |= item.holds != Holds::one_sample;
  }
  if (output_.is_folder) checksums_.resize(items.size());
  // Scans are paired only once all of their names are known.
  if (output_.is_folder || !rules_.scan_files.empty()) list_contents();
  if (!rules_.scan_files.empty())
    side_files = scan_pairing_.emplace(rules_.scan_files, items, remarks).paths();
}

void FileListing::list_contents() {
  struct Contents {
    std::size_t place;
    std::vector<Item> items;
    std::vector<Contained> contained;
    std::vector<std::string> checksums;
    Warnings remarks;
  };
  std::vector<Contents> all;
  for (std::size_t item = 0; item < items.size(); ++item) {
    if (items[item].holds == Holds::members || (items[item].holds == Holds::frames && !is_pipe(items[item])))
      all.push_back({item});
  }
  if (all.empty()) return;
  std::vector<std::shared_ptr<Container>> containers(all.size());
  for_each_index(all.size(), [&](std::size_t index) {
    Contents& found = all[index];
    const Item& input = items[found.place];
    containers[index] = std::make_shared<Container>(Container{input, InputStamp::of_file(input.input)});
    const std::unique_ptr<Unpacker> unpacker = unpack(input, never_stop, found.remarks);
    while (std::optional<Entry> entry = unpacker->next()) {
      if (options_.should_stop()) throw Interrupted();
      if (rules_.reads_class_numbers) take_class_member(*entry);
      found.items.push_back(std::move(entry->item));
      Contained& kept = found.contained.emplace_back(Contained{containers[index]});
      std::string& checksum = found.checksums.emplace_back();
      if (!entry->holds_bytes) {
        kept.content = std::move(entry->sample.content);
        kept.companions = std::move(entry->companions);
      } else if (entry->sample.content) {
        checksum = checksum_of(*entry->sample.content) + checksum_of_all(entry->companions);
      }
    }
  });
  checksums_.clear();
  std::vector<Item> inputs = std::exchange(items, {});
  for (std::size_t input = 0, next = 0; input < inputs.size(); ++input) {
    if (next == all.size() || all[next].place != input) {
      items.push_back(std::move(inputs[input]));
      contained_.emplace_back();
      checksums_.emplace_back();
      continue;
    }
    containers[next]->first_item = items.size();
    Contents found = std::move(all[next++]);
    std::ranges::move(found.items, std::back_inserter(items));
    std::ranges::move(found.contained, std::back_inserter(contained_));
    std::ranges::move(found.checksums, std::back_inserter(checksums_));
    std::ranges::move(found.remarks, std::back_inserter(remarks));
  }
  if (!output_.is_folder) checksums_.clear();  // Only a folder is ever resumed.
}

void FileListing::hold_pipes() {
  for (std::size_t item = 0; item < items.size(); ++item) {
    if (items[item].holds == Holds::one_sample && is_pipe(items[item]))
      pipes_[item] = file_part(items[item].input);
  }
}

const FileListing::Contained* FileListing::contained(std::size_t item) const {
  return contained_.empty() || !contained_[item].container ? nullptr : &contained_[item];
}

bool FileListing::is_sequential(std::size_t item) const {
  const Contained* const kept = contained(item);
  return kept != nullptr && !kept->content && items[item].fault.empty();
}

void FileListing::open(Entry& entry) {
  const Item& item = entry.item;
  Sample& sample = entry.sample;
  if (const Contained* const kept = contained(entry.place)) {
    if (!kept->content) return read_again(*kept->container, entry);
    sample = {item.within.is_frame() ? item.input : item.within.member, kept->content};
    entry.companions = kept->companions;
  } else if (item.is_standard_input) {
    // A cloud is taken for one without a header only if the sample is named like a `.bin` or a pipe.
    sample.error = input_fault_of([&] {
                     sample = {"/dev/stdin", held_part(read_standard_input())};
                   }).value_or("");
    return;
  } else {
    const auto pipe = pipes_.find(entry.place);
    sample = {item.input, pipe != pipes_.end() ? pipe->second : file_part(item.input)};
  }
  if (!checksums_.empty()) sample.content = noting_checksum(sample.content, checksums_[entry.place]);
}

/// Items are nearly always opened in order, so one pass through the container serves them all.
void FileListing::read_again(const Container& container, Entry& entry) {
  if (cursor_container_ != &container || cursor_item_ > entry.place) {
    cursor_container_ = &container;
    cursor_ = unpack(container.item, never_stop, told_already_);
    cursor_item_ = container.first_item;
  }
  std::optional<Entry> found;
  for (; cursor_item_ <= entry.place; ++cursor_item_) {
    if (options_.should_stop()) throw Interrupted();
    found = cursor_->next();
  }
  if (!found || found->item.within != entry.item.within || !found->item.fault.empty()) {
    entry.sample.error = "it changed during the run";
    return;
  }
  entry.sample = std::move(found->sample);
  entry.companions = std::move(found->companions);
}

void FileListing::add_side_data(Entry& entry) const {
  const auto add = [&] {
    if (rules_.boxes) rules_.boxes->add_to(entry);
    if (scan_pairing_) entry.sample.scan_files = scan_pairing_->files_of(entry.item);
  };
  entry.sample.error = input_fault_of(add).value_or("");
}

std::unique_ptr<Unpacker> FileListing::unpack(const Item& input, const std::function<bool()>& should_stop,
                                              Warnings& hints) const {
  if (input.holds == Holds::frames)
    return unpack_frames(input, rules_.frames.value_or(FrameRules{}), should_stop);
  return unpack_archive(
      input, {rules_.kinds, options_.keep_extension, output_.is_archive, rules_.reads_class_numbers}, hints);
}

std::unique_ptr<Unpacker> FileListing::unpack(std::size_t item, const std::function<bool()>& should_stop) {
  return unpack(items[item], should_stop, remarks);
}

bool FileListing::list_more(const std::function<bool()>& should_stop) {
  const char separator = options_.null_separated ? '\0' : '\n';
  list_has_inputs_ |= !items.empty();
  const std::string names = explained("-", [&] {
    if (!list_) list_.emplace(standard_input(), should_stop);
    std::string_view text;
    for (std::size_t seen = 0; (text = list_->peek(seen + 1)).size() > seen; seen = text.size()) {
      if (text.find(separator, seen) != std::string_view::npos)
        return std::string(text.substr(0, text.rfind(separator) + 1));
    }
    return std::string(text);
  });
  list_->skip(names.size());
  items = find_listed_inputs(names, options_, rules_.kinds, output_, remarks);
  is_growing = !names.empty();
  require(list_->position() != 0, "-: the file is empty");
  require(is_growing || list_has_inputs_, "-: it names no inputs");
  return is_growing;
}

InputStamp FileListing::stamp(std::size_t item) const {
  if (items[item].is_standard_input) return {};
  const Contained* const kept = contained(item);
  InputStamp stamp = kept != nullptr ? kept->container->stamp : InputStamp::of_file(items[item].input);
  if (rules_.boxes && !stamp.size_and_time.empty())
    stamp.size_and_time += '+' + rules_.boxes->checksum_of(items[item]);
  if (scan_pairing_ && !stamp.size_and_time.empty())
    stamp.size_and_time += '+' + scan_pairing_->stamp_of(items[item]);
  if (rules_.results_depend_on_position && !stamp.size_and_time.empty())
    stamp.size_and_time += '+' + std::to_string(item);
  return stamp;
}

std::string FileListing::checksum(std::size_t item) const {
  const Contained* const kept = contained(item);
  return kept == nullptr ? checksums_[item] : checksums_[item] + checksum_of_all(kept->companions);
}

std::string FileListing::read_checksum(std::size_t item) const {
  const Contained* const kept = contained(item);
  if (kept == nullptr) return checksum_of(FilePart(items[item].input));
  return kept->content ? checksum_of(*kept->content) + checksum_of_all(kept->companions) : checksums_[item];
}

std::string FileListing::naming_advice(std::size_t first, std::size_t second) const {
  const bool is_member = !items[first].within.member.empty() || !items[second].within.member.empty();
  return is_member && items[first].input != items[second].input && !options_.root
             ? message("; with `root`, each archive's name comes before its members'")
             : "";
}

}  // namespace tensorprep
