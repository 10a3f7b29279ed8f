#include <pcl/io/ply/ply_parser.h>

#include "lib/modules/interface.hpp"

namespace {

namespace ply = pcl::io::ply;
using Parser = ply::ply_parser;

template <class Scalar>
void report_scalars(Parser::scalar_property_definition_callbacks_type& callbacks,
                    const TensorprepPlySink* sink) {
  constexpr char kWholeKind = std::is_signed_v<Scalar> ? 'i' : 'u';
  callbacks.get<Scalar>() = [sink](const std::string& element,
                                   const std::string& name) -> std::function<void(Scalar)> {
    sink->property(sink->context, name.c_str(), std::is_floating_point_v<Scalar> ? 'f' : kWholeKind,
                   sizeof(Scalar));
    if (element != "vertex") return {};
    return [sink](Scalar value) { sink->value(sink->context, &value, sizeof value); };
  };
}

template <class Count, class Scalar>
void report_lists(Parser::list_property_definition_callbacks_type& callbacks, const TensorprepPlySink* sink) {
  callbacks.get<Count, Scalar>() = [sink](const std::string& /*element*/, const std::string& name) {
    sink->property(sink->context, name.c_str(), 'l', 0);
    return typename Parser::list_property_definition_callback_type<Count, Scalar>::type::result_type();
  };
}

template <class... Scalars>
void report_properties(Parser& parser, const TensorprepPlySink* sink) {
  Parser::scalar_property_definition_callbacks_type scalars;
  (report_scalars<Scalars>(scalars, sink), ...);
  parser.scalar_property_definition_callbacks(scalars);
  Parser::list_property_definition_callbacks_type lists;
  (report_lists<ply::uint8, Scalars>(lists, sink), ...);
  (report_lists<ply::uint16, Scalars>(lists, sink), ...);
  (report_lists<ply::uint32, Scalars>(lists, sink), ...);
  parser.list_property_definition_callbacks(lists);
}

}  // namespace

bool tensorprep_read_ply(const char* path, const TensorprepPlySink* sink) {
  try {
    Parser parser;
    bool is_ascii = false;
    parser.error_callback(
        [&](std::size_t line, const std::string& text) { sink->error(sink->context, line, text.c_str()); });
    parser.format_callback([&](ply::format_type format, const std::string& /*version*/) {
      is_ascii = format == ply::ascii_format;
    });
    parser.element_definition_callback([&](const std::string& name, std::size_t count) {
      sink->element(sink->context, name.c_str(), count);
      return Parser::element_callbacks_type();
    });
    parser.end_header_callback([&] { return sink->end_of_header(sink->context, is_ascii); });
    report_properties<ply::int8, ply::int16, ply::int32, ply::uint8, ply::uint16, ply::uint32, ply::float32,
                      ply::float64>(parser, sink);
    return parser.parse(path);
  } catch (const std::exception& error) {
    sink->error(sink->context, 0, error.what());
    return false;
  }
}
