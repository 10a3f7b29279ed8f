#pragma once

#include "lib/common/bytes.hpp"
#include "lib/common/named.hpp"

namespace tensorprep::test {

/// Reads a file as far as the program would. @throws Error for bad input, and std::logic_error if two ways of
/// reading it disagree.
using Parser = void (*)(const Bytes& file);

const Names<Parser>& parsers();

/// Bad input is no failure.
void try_parser(Parser parser, std::string_view content);

}  // namespace tensorprep::test
