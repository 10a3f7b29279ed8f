#pragma once

// The manifest's lines, written and read back.

#include <optional>

#include "lib/recipes/result.hpp"
#include "lib/sources/listing.hpp"
#include "lib/text/json_writer.hpp"

namespace tensorprep {

/// Line one. A shard's also says which share of the run it covers.
std::string manifest_header(std::string_view command, const Json& settings);
bool is_manifest_header(std::string_view line);
std::string with_shard(std::string_view header, const JsonObject& shard);

/// A header that also has the text of a `classes.json`, under `classes`.
std::string with_legend(std::string_view header, std::string_view legend);

/// A header without its shard, which is the same for all runs that may add up.
std::string without_shard(std::string_view header);

/// The part of a shard's header that all shards of its run share: what comes before the index.
std::string_view sharded_run(std::string_view header);

struct ListedOutput {
  std::string path;  ///< Relative to the manifest. It is empty for an array in memory.
  ArrayInfo info;
  std::string member;  ///< If `path` is an archive.
};

std::string ok_record(const Item& item, const Result& result, std::span<const ListedOutput> outputs,
                      std::optional<std::size_t> row);

/// Gives a record that was made with row 0 its real row.
void set_row(std::string& record, std::size_t row);

std::string failed_record(const Item& item, std::string_view error, const Warnings& warnings);

/// Says only that an item means to write `path`.
std::string claim_record(const Item& item, std::string_view path);

struct RecordSummary {
  std::string input;
  Within within;
  bool ok = false;
  bool has_warnings = false;
  std::vector<std::string> paths;        ///< Each file once.
  std::vector<std::string> older_paths;  ///< Of a failed input: what it gave before. Only a ledger has them.

  std::string first_member;  ///< If its outputs lie in an archive.

  /// The files that count as its input's.
  [[nodiscard]] const std::vector<std::string>& held_paths() const {
    return paths.empty() ? older_paths : paths;
  }

  /// What the run that wrote it made of its item's name. Empty if it holds no file.
  [[nodiscard]] std::string_view first_output() const {
    if (!first_member.empty()) return first_member;
    return held_paths().empty() ? std::string_view() : held_paths().front();
  }

  [[nodiscard]] std::string label() const { return Item{.input = input, .within = within}.label(); }
};

/// None if the line is damaged.
std::optional<RecordSummary> read_record(std::string_view line);
std::vector<ListedOutput> read_outputs(std::string_view line);

}  // namespace tensorprep
