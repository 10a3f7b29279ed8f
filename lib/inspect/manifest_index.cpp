#include "lib/inspect/manifest_index.hpp"

#include <filesystem>

#include "lib/files/paths.hpp"
#include "lib/inspect/readers/archive_reader.hpp"
#include "lib/sinks/ledger_files.hpp"
#include "lib/sinks/manifest.hpp"
#include "lib/text/json_document.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// A stack's records each give their share of its first axis.
void add_output(const ArrayInfo& info, std::vector<ArrayInfo>& arrays) {
  const auto known = std::find_if(arrays.begin(), arrays.end(),
                                  [&](const ArrayInfo& array) { return array.name == info.name; });
  if (known == arrays.end()) {
    arrays.push_back(info);
  } else if (!info.shape.empty() && !known->shape.empty() &&
             __builtin_add_overflow(known->shape[0], info.shape[0], known->shape.data())) {
    known->shape[0] = -1;
  }
}

std::int64_t rows_so_far(const Recorded& recorded) {
  return recorded.arrays.empty() || recorded.arrays.front().shape.empty() ? 0
                                                                          : recorded.arrays.front().shape[0];
}

}  // namespace

std::string RowRecord::name(const std::string& key) const {
  const auto text = [this](const std::string& member) {
    const auto found = fields->find(member);
    return found != fields->end() && found->is_string() ? found->get<std::string>() : "";
  };
  return fields->contains(key + "_bytes") ? from_hex(text(key + "_bytes")) : text(key);
}

RowRecord ManifestIndex::record_of(const Recorded& recorded, std::int64_t row) {
  const RecordedRows& rows = *std::prev(std::ranges::upper_bound(
      recorded.rows.begin() + 1, recorded.rows.end(), row, {}, &RecordedRows::first_in_file));
  const std::string& manifest = recorded.manifest->path;
  const std::string id = fmt::format("{}:{}", manifest, rows.line_offset);
  if (id != last_record_.id) {
    last_record_ = explained(manifest, [&] {
      const MappedFile file(manifest);
      std::string_view rest = file.text().substr(std::min(rows.line_offset, file.text().size()));
      return RowRecord{std::make_shared<const nlohmann::json>(parse_json_document(take_until(rest, '\n'))),
                       id};
    });
  }
  const nlohmann::json& fields = *last_record_.fields;
  const std::size_t regions =
      fields.contains("regions") ? std::max<std::size_t>(fields.at("regions").size(), 1) : 1;
  const std::size_t index = static_cast<std::size_t>(rows.first_in_record + row) - rows.first_in_file;
  last_record_.region = index % regions;
  last_record_.object = index / regions;
  return last_record_;
}

const ManifestIndex::Files& ManifestIndex::files_of(const std::string& manifest) {
  const auto [entry, is_new] = manifests_.try_emplace(manifest);
  if (!is_new || status_of(manifest).value_or(FileStatus{.is_folder = true}).is_folder) return entry->second;
  const LedgerFile file{.content = explained(manifest, [&] { return MappedFile(manifest); })};
  if (!is_manifest_header(file.header())) return entry->second;
  const auto header = std::make_shared<const ManifestHeader>(
      ManifestHeader{manifest, explained(manifest, [&] { return parse_json_document(file.header()); })});
  const auto settings =
      std::make_shared<const nlohmann::json>(header->fields.value("settings", nlohmann::json()));
  file.for_each_line([&, &files = entry->second](std::string_view line) {
    const std::vector<ListedOutput> outputs = read_outputs(line);
    const auto offset = static_cast<std::size_t>(line.data() - file.content.text().data());
    std::int64_t earlier_outputs = 0;
    for (const ListedOutput& output : outputs) {
      Recorded& recorded = files[output.member.empty() ? output.path : output.path + '/' + output.member];
      recorded.is_first = output.path == outputs.front().path && output.member == outputs.front().member;
      recorded.manifest = header;
      recorded.settings = settings;
      if (output.info.name == outputs.front().info.name)
        recorded.rows.push_back({offset, rows_so_far(recorded), earlier_outputs++});
      add_output(output.info, recorded.arrays);
    }
  });
  return entry->second;
}

/// Its own, and those of shards that are not merged yet.
const std::vector<std::string>& ManifestIndex::manifests_in(const std::filesystem::path& folder) {
  const auto [entry, is_new] = folders_.try_emplace(folder);
  if (!is_new) return entry->second;
  entry->second.push_back(manifest_path(folder / "", kWholeScope));
  std::error_code absent;
  for (const auto& state : std::filesystem::directory_iterator(folder / ".tensorprep", absent)) {
    const std::string scope = state.path().stem();
    if (shard_of(scope)) entry->second.push_back(manifest_path(folder / "", scope));
  }
  return entry->second;
}

bool ManifestIndex::lists_archive(const std::string& path) {
  const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
  const std::string start = whole.filename() / "";
  return std::ranges::any_of(manifests_in(whole.parent_path()), [&](const std::string& manifest) {
    const Files& files = files_of(manifest);
    const auto found = files.lower_bound(start);
    return found != files.end() && found->first.starts_with(start);
  });
}

const Recorded* ManifestIndex::find(const std::string& path) {
  const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
  const auto look_in = [&](const std::filesystem::path& manifest) -> const Recorded* {
    const Files& files = files_of(manifest);
    const auto found = files.find(whole.lexically_relative(manifest.parent_path()));
    return found == files.end() ? nullptr : &found->second;
  };
  // `out.coords.bin` is listed by the manifest of `out.bin`.
  const std::string first =
      fmt::format("{}{}", without_extension(without_extension(whole.native())), extension_of(path));
  const std::string archive = member_path(whole).value_or(MemberPath{whole}).archive;
  for (const std::string& owner : {archive, first}) {
    if (!status_of(owner + ".jsonl")) continue;
    if (const Recorded* found = look_in(owner + ".jsonl")) return found;
  }
  for (std::filesystem::path folder = whole; folder.has_relative_path();) {
    folder = folder.parent_path();
    for (const std::string& manifest : manifests_in(folder)) {
      if (const Recorded* found = look_in(manifest)) return found;
    }
  }
  return nullptr;
}

}  // namespace tensorprep
