#include "lib/text/yaml_document.hpp"

#include <simdjson.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>

#include "lib/common/limits.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

using nlohmann::json;

/// The truth values are those of YAML 1.1, since the Python tools that own these files read them so.
json plain_scalar(const std::string& text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  const std::optional<double> real = parse_real<double>(text);
  if (!real || !std::isfinite(*real)) return text;
  if (word.find_first_of(".e") != std::string::npos) return *real;
  // After a leading zero, one version of YAML reads octal digits and the other decimal ones.
  const std::string_view digits = std::string_view(text).substr(text.find_first_not_of("+-"));
  const std::optional<std::int64_t> whole = parse_integer(text);
  return whole && (digits.size() == 1 || digits.front() != '0') ? json(*whole) : json(text);
}

/// Builds the document from the parser's events. yaml-cpp's own tree shares what an alias repeats, so a walk
/// through a few lines of it could take for ever.
class Builder : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({nullptr, mark, anchor}); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    require(simdjson::validate_utf8(text), "line {}: it is not UTF-8 text; save it as UTF-8", mark.line + 1);
    const bool is_string = tag == "!" || tag.ends_with(":str");
    add({is_string ? json(text) : plain_scalar(text), mark, anchor, 1 + text.size()});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    require(found != anchored_.end(), "line {}: an alias lies inside what it repeats", mark.line + 1);
    check_depth(found->second.levels);
    add(copy_of(found->second));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    enter({json::array(), mark, anchor, 1, 1});
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    enter({json::object(), mark, anchor, 1, 1});
  }

  void OnSequenceEnd() override { leave(); }
  void OnMapEnd() override { leave(); }

  std::optional<json> document;

 private:
  struct Node {  // NOLINT(bugprone-exception-escape): destroying a JSON value may allocate.
    json value;
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t weight = 1;  // Its values and the bytes of their text.
    int levels = 0;
    std::optional<std::string> key;  // Of a mapping that waits for that key's value.
  };

  void check_depth(int levels) const {
    require(std::ssize(open_) + levels <= kMaxJsonDepth, "its YAML nests more than {} levels deep",
            kMaxJsonDepth);
  }

  Node copy_of(const Node& node) {
    copied_ += node.weight;
    require(copied_ <= kMaxYamlBytes, "its anchors and aliases repeat more than 1 MiB");
    return {node.value, node.mark, YAML::NullAnchor, node.weight, node.levels};
  }

  void enter(Node node) {
    check_depth(1);
    open_.push_back(std::move(node));
  }

  void leave() {
    Node node = std::move(open_.back());
    open_.pop_back();
    add(std::move(node));
  }

  /// A mapping's own keys win over merged ones, and earlier merged ones over later ones.
  static void merge(json& mapping, Node merged) {
    if (!merged.value.is_array()) merged.value = json::array({std::move(merged.value)});
    for (const json& other : merged.value) {
      require(other.is_object(), "line {}: only mappings can be merged with <<", merged.mark.line + 1);
      mapping.insert(other.begin(), other.end());
    }
  }

  void add(Node node) {
    if (node.anchor != YAML::NullAnchor) anchored_.insert_or_assign(node.anchor, copy_of(node));
    if (open_.empty()) {
      document = std::move(node.value);
      return;
    }
    Node& parent = open_.back();
    parent.weight += node.weight;
    parent.levels = std::max(parent.levels, node.levels + 1);
    if (parent.value.is_array()) {
      parent.value.push_back(std::move(node.value));
    } else if (!parent.key) {
      require(node.value.is_primitive(), "line {}: a key is a list or a mapping", node.mark.line + 1);
      parent.key = node.value.is_string() ? node.value.get<std::string>() : node.value.dump();
    } else if (const std::string key = *std::exchange(parent.key, std::nullopt); key == "<<") {
      merge(parent.value, std::move(node));
    } else {
      parent.value[key] = std::move(node.value);
    }
  }

  std::vector<Node> open_;
  std::map<YAML::anchor_t, Node> anchored_;
  std::size_t copied_ = 0;
};

}  // namespace

json parse_yaml_document(std::string_view text) try {
  check_file_limit(text.size(), kMaxYamlBytes);
  text = without_bom(text);
  check_line_ends(text);
  // yaml-cpp would take either of these bytes for a signal of its own, or pass over it in a comment.
  require(text.find('\0') == std::string_view::npos && text.find('\4') == std::string_view::npos,
          "it is damaged, or is not text");
  // yaml-cpp misses an open quote if the text ends with a line break, so an empty comment ends it instead.
  std::istringstream stream{std::string(text) + "\n#"};
  YAML::Parser parser(stream);
  Builder builder;
  parser.HandleNextDocument(builder);
  require(!parser, "it is not valid YAML: more follows the end of the document");
  return std::move(builder.document).value_or(nullptr);
} catch (const YAML::Exception& error) {
  require(error.msg != YAML::ErrorMsg::EOF_IN_SCALAR, "it is not valid YAML: a quote is never closed");
  fail("it is not valid YAML: line {}, column {}: {}", error.mark.line + 1, error.mark.column + 1,
       printable(error.msg));
}

}  // namespace tensorprep
