// Inputs with which a fuzzer once broke a parser.

#include <gtest/gtest.h>

#include <filesystem>

#include "lib/files/read_file.hpp"
#include "tests/fuzz/parsers.hpp"

namespace tensorprep::test {
namespace {

TEST(FuzzCases, GiveAResultOrAnError) {
  int cases = 0;
  for (const auto& entry : std::filesystem::directory_iterator(TENSORPREP_FUZZ_CASES)) {
    const Parser parser = value_named(parsers(), entry.path().extension().string().substr(1));
    EXPECT_NO_THROW(try_parser(parser, read_file(entry.path()).text())) << entry.path();
    ++cases;
  }
  EXPECT_GT(cases, 0);
}

}  // namespace
}  // namespace tensorprep::test
