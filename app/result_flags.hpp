#pragma once

// What the commands that look at results share.

#include "app/command.hpp"
#include "lib/codecs/image/image_file.hpp"
#include "lib/inspect/difference.hpp"
#include "lib/recipes/setting_kinds.hpp"

namespace tensorprep {

SettingGroup raw_flags(RawLayout& raw);
Setting array_flag(std::optional<std::string>& name);
Setting index_flag(std::optional<std::int64_t>& index, std::string help);
Setting json_flag(bool& json);

/// Takes each operand, or a folder's result files, and goes on after a failure.
bool succeeds_for_each_file(std::span<const std::string> operands,
                            const std::function<void(const std::string&)>& step);

/// Such as "channel 0, row 3, column 7: 0.5, not 0.25".
std::string place_text(const Difference::Place& place, Element got, const ResultArray& want);

/// @throws SettingError unless `path` is a .png that would replace none of `inputs`.
void check_picture_path(const std::string& path, std::span<const std::string> inputs);
void write_picture(const std::string& path, const Picture& picture);

}  // namespace tensorprep
