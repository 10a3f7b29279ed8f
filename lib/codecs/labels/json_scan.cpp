#include "lib/codecs/labels/json_scan.hpp"

#include <cmath>

namespace tensorprep {

double coordinate_of(JsonValue& value) {
  const double number = number_of(value).value_or(NAN);
  if (std::isnan(number)) fail("its polygon has '{}' for a coordinate", excerpt(scalar_text(value)));
  require(std::abs(number) <= kMaxCoordinate,
          "its polygon has a coordinate of {:g}; the limit is 1e8 either way", number);
  return number;
}

void read_json_text(std::string_view text, const char* file_start,
                    const std::function<void(simdjson::ondemand::document&)>& read) {
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document;
  bool started = false;
  try {
    document = parser.iterate(text.data(), text.size(), text.size() + kReadPadding);
    started = true;
    read(document);
    require(document.current_location().error() == simdjson::OUT_OF_BOUNDS,
            "it is not valid JSON: more follows the end of the document");
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    require(error.error() != simdjson::UTF8_ERROR, "it is not UTF-8 text; save it as UTF-8");
    const char* place = text.data();
    if (started && document.current_location().get(place) != simdjson::SUCCESS) place = text.data();
    require(place != text.data(), "it is truncated or is not valid JSON: {}", error.what());
    const std::string_view before(file_start, place);
    fail("it is truncated or is not valid JSON near line {}, column {}",
         std::count(before.begin(), before.end(), '\n') + 1, before.size() - before.rfind('\n'));
  }
}

}  // namespace tensorprep
