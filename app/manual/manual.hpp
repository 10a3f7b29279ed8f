#pragma once

#include "app/command.hpp"

namespace tensorprep {

std::string man_page(const Commands& commands);
std::string bash_completion(const Commands& commands);
std::string zsh_completion(const Commands& commands);
std::string fish_completion(const Commands& commands);

}  // namespace tensorprep
