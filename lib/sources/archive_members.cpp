#include "lib/sources/archive_members.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <unordered_map>
#include <utility>

#include "lib/files/paths.hpp"
#include "lib/files/tar.hpp"
#include "lib/sources/class_numbers.hpp"
#include "lib/sources/file_part.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// As in a folder. A Mac puts a hidden `._a.jpg` beside each `a.jpg`.
bool is_hidden(std::string_view name) {
  return std::ranges::any_of(split(name, '/'), [](std::string_view part) {
    return part.starts_with('.') && part != "." && part != "..";
  });
}

/// Whether `name` is `stem`, a dot and more.
bool extends(std::string_view name, std::string_view stem) {
  return name.starts_with(stem) && name.substr(stem.size()).starts_with('.');
}

/// Counts names, and keeps the first few for a message.
struct Tally {
  void add(const std::string& name) {
    if (count++ < kNamed) first.push_back(name);
  }
  [[nodiscard]] std::string text() const {
    return fmt::format("{}{}", fmt::join(first, ", "),
                       count > kNamed ? fmt::format(" and {} more", count - kNamed) : "");
  }

  static constexpr std::size_t kNamed = 5;
  std::size_t count = 0;
  std::vector<std::string> first;
};

class ArchiveUnpacker : public Unpacker {
 public:
  ArchiveUnpacker(Item archive, MemberRules rules, Warnings& remarks)
      : archive_(std::move(archive)), rules_(std::move(rules)), remarks_(remarks) {}

  std::optional<Entry> next() override {
    while (ready_.empty() && !has_ended_) {
      const std::optional<std::string> fault = input_fault_of([&] { read_member(); });
      if (fault) end(*fault);
    }
    if (ready_.empty()) return std::nullopt;
    Entry entry = std::move(ready_.front());
    ready_.pop_front();
    return entry;
  }

  [[nodiscard]] std::optional<std::size_t> remaining() const override {
    return has_ended_ ? std::optional(ready_.size()) : std::nullopt;
  }

 private:
  /// A member that is no input, and may be a companion of one.
  struct Other {
    std::string name;
    std::shared_ptr<const Part> content;
    bool holds_bytes;
    std::string fault;
  };

  /// How many members of a compressed archive may wait in memory for their input to come.
  static constexpr std::size_t kMaxWaiting = 64;

  void read_member() {
    if (!reader_) {
      reader_.emplace(archive_.input);
      file_ = std::make_shared<SharedFile>(SharedFile{archive_.input, reader_->file_status()});
    }
    const std::optional<TarMember> member = reader_->next();
    if (!member)
      return end(inputs_ != 0 ? "" : fmt::format("it holds no {} files", fmt::join(rules_.kinds.read, " ")));
    if (is_hidden(member->name)) return;
    if (!rules_.wants_companions && !rules_.wants_class_members) {
      close_group();
    } else if (reader_->is_compressed()) {
      close_group_before(member->name);
    }
    if (has_extension(member->name, rules_.kinds.read)) return add_input(*member);
    if (has_extension(member->name, rules_.kinds.unread)) unread_.add(member->name);
    if (rules_.wants_companions || (rules_.wants_class_members && is_class_member(member->name)))
      add_other(*member);
  }

  /// A sample finds its companions anywhere in its group, which is all of a plain archive. The members of a
  /// compressed one have to be held in memory, so there a group is the neighbours that WebDataset would join.
  /// They may be many samples, such as `a.1.jpg` and `a.2.jpg`, and each goes as soon as its own have passed.
  void close_group_before(std::string_view name) {
    const std::string key(name.substr(0, name.find('.', name.size() - file_name_of(name).size())));
    if (key != std::exchange(group_key_, key) || others_.size() > kMaxWaiting) {
      close_group();
    } else if (!group_.empty() && !extends(name, without_extension(group_.front().item.within.member))) {
      pass_inputs_on();
    }
  }

  std::shared_ptr<const Part> content_of(const TarMember& member) {
    if (!member.offset) try {
        return held_part(reader_->read());
      } catch (const std::bad_alloc&) {
        fail("there is not enough memory for it");
      }
    require(member.size <= file_->status.size - *member.offset, "the archive is cut short within it");
    return range_part(file_, *member.offset, member.size);
  }

  void add_input(const TarMember& member) {
    ++inputs_;
    Entry& entry =
        group_.emplace_back(Entry{{archive_.input, safe_relative_path(member.name), {member.name}}});
    std::string& name = entry.item.name;
    if (!rules_.keep_extension) name.resize(without_extension(name).size());
    if (!archive_.name.empty()) name.insert(0, archive_.name + '/');
    if (member.kind != TarMember::Kind::file) {
      entry.item.fault = member.kind == TarMember::Kind::link
                             ? "it is a link, which is not followed in an archive"
                             : "it is a pipe or device";
      return;
    }
    entry.holds_bytes = !member.offset;
    entry.item.fault = input_fault_of([&] { entry.sample = {member.name, content_of(member)}; }).value_or("");
    if (!entry.item.fault.empty()) end_unless_too_large(member, "");
  }

  void add_other(const TarMember& member) {
    if (member.kind != TarMember::Kind::file) return uncarried_.add(member.name);
    Other& other = others_.emplace_back(Other{member.name, nullptr, !member.offset});
    other.fault = input_fault_of([&] { other.content = content_of(member); }).value_or("");
    if (!other.fault.empty()) end_unless_too_large(member, member.name + ": " + other.fault);
  }

  /// For a member that cannot be read. One that is past the limit can still be passed over, but after any
  /// other there is no header to be found.
  void end_unless_too_large(const TarMember& member, const std::string& fault) {
    if (member.size <= kMaxFileBytes) end(fault);
  }

  /// Gives each input its companions. The other members stay.
  void pass_inputs_on() {
    std::unordered_multimap<std::string_view, Entry*> by_stem;
    for (Entry& entry : group_) {
      if (!others_.empty()) by_stem.emplace(without_extension(entry.item.within.member), &entry);
    }
    std::erase_if(others_, [&](const Other& other) {
      std::string_view stem = without_extension(other.name);
      while (!by_stem.contains(stem) && !extension_of(stem).empty()) stem = without_extension(stem);
      if (stem == other.name) return false;
      for (auto [owner, last] = by_stem.equal_range(stem); owner != last; ++owner) {
        Entry& entry = *owner->second;
        entry.holds_bytes |= other.holds_bytes;
        if (other.content) entry.companions.push_back({other.name.substr(stem.size()), other.content});
        if (!other.content)
          entry.item.fault = fmt::format("it would lack {}, which cannot be read", other.name);
      }
      return by_stem.contains(stem);
    });
    std::ranges::move(group_, std::back_inserter(ready_));
    group_.clear();
  }

  void close_group() {
    pass_inputs_on();
    for (const Other& other : std::exchange(others_, {})) uncarried_.add(other.name);
  }

  /// `fault` is the archive's own, or empty if it has none or a member's entry tells of it already.
  void end(const std::string& fault) {
    has_ended_ = true;
    close_group();
    if (!fault.empty()) ready_.push_back({{.input = archive_.input, .fault = fault}});
    if (unread_.count != 0)
      hint(remarks_, "{}: passed over {} of formats that are not read: {}", archive_.input,
           counted(unread_.count, "member"), unread_.text());
    if (uncarried_.count != 0)
      hint(remarks_, "{}: left behind {} that no input{} shares a stem with, or that are links: {}",
           archive_.input, counted(uncarried_.count, "member"),
           reader_->is_compressed() ? " beside them" : "", uncarried_.text());
  }

  Item archive_;
  MemberRules rules_;
  Warnings& remarks_;
  std::optional<TarReader> reader_;
  std::shared_ptr<const SharedFile> file_;
  std::string group_key_;
  std::vector<Entry> group_;
  std::vector<Other> others_;
  std::deque<Entry> ready_;
  std::size_t inputs_ = 0;
  Tally unread_;
  Tally uncarried_;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Unpacker> unpack_archive(const Item& archive, const MemberRules& rules, Warnings& remarks) {
  return std::make_unique<ArchiveUnpacker>(archive, rules, remarks);
}

}  // namespace tensorprep
