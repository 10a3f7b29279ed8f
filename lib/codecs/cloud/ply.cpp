// PCL parses the header and binary bodies. Text rows go through our own scanner, because PCL turns a
// value that is not a number into NaN or 0 and says nothing.

#include <sys/mman.h>

#include <algorithm>

#include "lib/codecs/cloud/formats.hpp"
#include "lib/codecs/cloud/text_rows.hpp"
#include "lib/common/limits.hpp"
#include "lib/files/descriptor.hpp"
#include "lib/files/module.hpp"
#include "lib/modules/interface.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

struct PlyElement {
  std::string name;
  std::size_t count;
  std::vector<Field> fields;
};

struct PlyContent {
  std::string_view header;
  std::size_t body_bytes;
  std::vector<PlyElement> elements;
  bool is_ascii = false;
  bool counts_fit = false;
  std::string records;  ///< The vertices' scalar properties, from a binary body.
  std::string error;

  static PlyContent& of(void* context) { return *static_cast<PlyContent*>(context); }

  TensorprepPlySink sink() {
    return {
        this,
        [](void* context, const char* name, std::size_t count) {
          of(context).elements.push_back({name, count, {}});
        },
        [](void* context, const char* name, char kind, int bytes) {
          of(context).elements.back().fields.push_back(
              {name, element_of_kind(kind, bytes).value_or(Element::f64), kind == 'l' ? Field::kList : 1});
        },
        [](void* context, bool ascii) {
          PlyContent& content = of(context);
          content.is_ascii = ascii;
          content.counts_fit =
              std::all_of(content.elements.begin(), content.elements.end(), [&](const PlyElement& element) {
                return element.count <= content.body_bytes &&
                       (element.name != "vertex" || element.count <= kMaxPoints);
              });
          return content.counts_fit && !ascii;
        },
        [](void* context, const void* value, int bytes) {
          of(context).records.append(static_cast<const char*>(value), bytes);
        },
        [](void* context, std::size_t line, const char* message) {
          const std::vector<std::string_view> lines = split(of(context).header, '\n');
          of(context).error = fmt::format("line {}: {}", line, message);
          if (line - 1 < lines.size()) of(context).error += fmt::format(" in '{}'", excerpt(lines[line - 1]));
        }};
  }
};

/// PCL passes over a line that it does not know, so a misspelt declaration would shift every value.
bool is_misspelt_declaration(std::string_view line) {
  const std::string_view keyword = line.substr(0, line.find_first_of(" \t"));
  if (keyword == "element" || keyword == "property" || lower_case(keyword) == "comment" ||
      keyword == "obj_info")
    return false;
  const std::string word = lower_case(keyword);
  return word.find("element") != std::string::npos || word.find("property") != std::string::npos;
}

/// Takes the header off `text`, and returns it without the marks and spaces that PCL would trip over.
std::string take_header(std::string_view& text, std::size_t& lines) {
  std::string header;
  for (std::string_view line; line != "end_header"; ++lines) {
    require(!text.empty(), "it is cut short: its PLY header has no end");
    line = trimmed(take_until(text, '\n'));
    require(!is_misspelt_declaration(line), "line {}: '{}' is not a PLY declaration", lines + 1,
            excerpt(line));
    if (!line.empty() || !header.empty()) header.append(line).push_back('\n');
  }
  return header;
}

PlyContent parse_with_pcl(std::string_view header, std::string_view body) {
  const auto read = TENSORPREP_FROM_MODULE("pcl", "a PLY file", tensorprep_read_ply);
  const std::string what = "a copy of a PLY file in memory";
  const Descriptor copy(::memfd_create("ply", MFD_CLOEXEC));  // PCL's parser takes only a path.
  if (!copy) fail_writing(what);
  write_all(copy.get(), header, what);
  write_all(copy.get(), body, what);
  PlyContent content{header, body.size()};
  const TensorprepPlySink sink = content.sink();
  read(fmt::format("/proc/self/fd/{}", copy.get()).c_str(), &sink);
  return content;
}

}  // namespace

std::size_t ply_point_count(const Bytes& file) {
  std::string_view text = without_bom(file.text());
  std::size_t lines = 0;
  const std::string header = take_header(text, lines);
  for (const PlyElement& element : parse_with_pcl(header, "").elements) {
    if (element.name == "vertex") return element.count;
  }
  return 0;
}

Cloud read_ply(const Bytes& file, const CloudReading& reading, Warnings& warnings) {
  std::string_view body = without_bom(file.text());
  std::size_t line = 0;
  const std::string header = take_header(body, line);
  const PlyContent content = parse_with_pcl(header, body);
  require(content.error.empty() || content.counts_fit, "its PLY header cannot be read: {}", content.error);
  const auto vertex = std::find_if(content.elements.begin(), content.elements.end(),
                                   [](const PlyElement& element) { return element.name == "vertex"; });
  require(vertex != content.elements.end(), "it has no vertex element");
  check_point_limit(vertex->count);
  require(content.counts_fit, "it is cut short: its header promises more than its {} bytes can hold",
          body.size());
  const Picks picks = pick_fields(vertex->fields, reading, warnings);
  // Faces are not read, so where the file should end is unknown.
  if (vertex + 1 != content.elements.end() && body.find("\nend_header") != std::string_view::npos)
    warn(warnings, "another PLY file follows its elements, and is not read");
  if (!content.is_ascii) {
    const std::size_t points = content.records.size() / record_bytes(vertex->fields);
    require(points == vertex->count, "it is cut short: it ends after {} of {} points", points, vertex->count);
    const bool has_lists = std::any_of(vertex->fields.begin(), vertex->fields.end(),
                                       [](const Field& field) { return field.count == Field::kList; });
    if (content.elements.size() == 1 && !has_lists)
      warn_of_unread_rows(body.substr(content.records.size()), points, warnings);
    return PointRows(points, picks, reading, warnings)
        .from_columns(record_columns(
            points == 0 ? nullptr : reinterpret_cast<const std::uint8_t*>(content.records.data()),
            vertex->fields));
  }
  for (auto earlier = content.elements.begin(); earlier != vertex; ++earlier) {
    for (std::size_t row = 0; row < earlier->count && !body.empty(); ++line)
      row += trimmed(take_until(body, '\n')).empty() ? 0 : 1;
  }
  Cloud cloud = read_text_rows(body, line, vertex->fields, {vertex->count, picks, reading, warnings});
  if (vertex + 1 == content.elements.end()) warn_of_unread_rows(body, vertex->count, warnings);
  return cloud;
}

}  // namespace tensorprep
