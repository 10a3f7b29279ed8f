// libFuzzer's entry point. TENSORPREP_PARSER names the parser.

#include <cstdlib>

#include "tests/fuzz/parsers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace tensorprep;
  static const char* const name = std::getenv("TENSORPREP_PARSER");
  test::try_parser(value_named(test::parsers(), name == nullptr ? "" : name), {data, size});
  return 0;
}
