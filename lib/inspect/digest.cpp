#include "lib/inspect/digest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nettle/sha2.h>

#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kDigits = std::size_t{2} * SHA256_DIGEST_SIZE;
constexpr std::string_view kEscaped = "\\\n\r";
constexpr std::string_view kEscapes = "\\nr";

std::string unescaped(std::string_view name) {
  std::string path;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at).starts_with("\\x") && at + 4 <= name.size()) {
      path += from_hex(name.substr(at + 2, 2));
      at += 3;
      continue;
    }
    const std::size_t escape =
        name[at] == '\\' && at + 1 < name.size() ? kEscapes.find(name[++at]) : std::string_view::npos;
    path.push_back(escape == std::string_view::npos ? name[at] : kEscaped[escape]);
  }
  return path;
}

}  // namespace

std::string digest_of(std::span<const ResultArray> arrays) {
  sha256_ctx state{};
  sha256_init(&state);
  for (const ResultArray& array : arrays) {
    // A mask in a PNG, and bf16 in any file, count as what an npy file holds of them.
    Shape shape = array.info.shape;
    if (array.format == Format::png && shape.size() == 2) shape.insert(shape.begin(), 1);
    const Element element = array.info.element == Element::bf16 ? Element::u16 : array.info.element;
    const std::string heading = fmt::format("{}\n{}\n{}\n", arrays.size() == 1 ? "" : array.info.name,
                                            info_of(element).name, fmt::join(shape, "x"));
    sha256_update(&state, heading.size(), reinterpret_cast<const std::uint8_t*>(heading.data()));
    array.for_each_block(
        [&](std::span<const std::uint8_t> block) { sha256_update(&state, block.size(), block.data()); });
  }
  std::string digest(SHA256_DIGEST_SIZE, '\0');
  sha256_digest(&state, digest.size(), reinterpret_cast<std::uint8_t*>(digest.data()));
  return to_hex(digest);
}

std::string to_text(const DigestLine& line) {
  std::string name;
  for (const char letter : line.path) {
    const std::size_t escape = kEscaped.find(letter);
    name += escape == std::string_view::npos ? std::string{letter} : std::string{'\\', kEscapes[escape]};
  }
  // Other control characters could steer a terminal. A tab cannot, and stays as it is.
  std::vector<std::string> parts;
  for (const std::string_view part : split(name, '\t')) parts.push_back(printable(part));
  name = fmt::to_string(fmt::join(parts, "\t"));
  return fmt::format("{}{}  {}\n", name == line.path ? "" : "\\", line.digest, name);
}

std::vector<DigestLine> read_digest_lines(std::string_view text) {
  std::vector<DigestLine> lines;
  text = without_bom(text);
  check_line_ends(text);
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = take_until(text, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (trimmed(line).empty() || line.starts_with('#')) continue;
    const bool is_escaped = line.starts_with('\\');
    if (is_escaped) line.remove_prefix(1);
    const std::string digest = lower_case(line.substr(0, kDigits));
    require(line.size() > kDigits + 2 && digest.find_first_not_of("0123456789abcdef") == std::string::npos &&
                (line.substr(kDigits, 2) == "  " || line.substr(kDigits, 2) == " *"),
            "line {} is not a digest, two spaces and a path", number);
    line.remove_prefix(kDigits + 2);
    lines.push_back({digest, is_escaped ? unescaped(line) : std::string(line)});
  }
  require(!lines.empty(), "it lists no digests");
  return lines;
}

}  // namespace tensorprep
