#include "lib/text/json_document.hpp"

#include "lib/common/limits.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// Checks the syntax and the depth without building anything.
class DepthCheck : public nlohmann::json::json_sax_t {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(std::string& /*name*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    std::string_view cause = error.what();
    take_until(cause, ' ');  // The library's error code.
    fail("it is not valid JSON: {}", cause.substr(0, cause.find("; last read")));
  }

 private:
  bool enter() {
    require(++depth_ <= kMaxJsonDepth, "its JSON nests more than {} levels deep", kMaxJsonDepth);
    return true;
  }

  int depth_ = 0;
};

}  // namespace

nlohmann::json parse_json_document(std::string_view text) {
  text = without_bom(text);
  DepthCheck check;
  nlohmann::json::sax_parse(text, &check);
  return nlohmann::json::parse(text);
}

}  // namespace tensorprep
