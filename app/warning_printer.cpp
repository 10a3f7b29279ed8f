#include "app/warning_printer.hpp"

#include "app/console.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kWarningsOfAKind = 3;
constexpr std::size_t kNamedSubjects = 20;

/// Such as "'person' (250), 'bus' (4)", with the commonest first.
std::string subjects_text(const std::map<std::string, std::size_t>& counts) {
  std::vector<std::pair<std::string, std::size_t>> sorted(counts.begin(), counts.end());
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<std::string> texts;
  texts.reserve(sorted.size());
  for (const auto& [subject, count] : sorted) texts.push_back(fmt::format("'{}' ({})", subject, count));
  return first_few(texts, kNamedSubjects);
}

}  // namespace

void WarningPrinter::add(const Warning& warning, const std::string& label) {
  Repeats& repeats = kinds_[warning.kind];
  if (repeats.count++ == 0) repeats.first = warning;
  if (!warning.subject.empty()) {
    ++repeats.by_subject[warning.subject];
  } else if (repeats.count <= kWarningsOfAKind) {
    print_(fmt::format("{}: {}{}{}", warning.level(), label, label.empty() ? "" : ": ", warning.text));
  }
}

void WarningPrinter::finish() {
  for (const auto& [kind, repeats] : kinds_) {
    const Warning& first = repeats.first;
    if (!repeats.by_subject.empty()) {
      print_(fmt::format("{}: {}; {} in all: {}", first.level(), first.text, repeats.count,
                         subjects_text(repeats.by_subject)));
    } else if (repeats.count > kWarningsOfAKind) {
      print_(fmt::format("{}: {} more like this: {}", first.level(), repeats.count - kWarningsOfAKind,
                         first.text));
    }
  }
  kinds_.clear();
}

void print_warnings(const Warnings& warnings, const std::string& label) {
  WarningPrinter printer(print_message);
  for (const Warning& warning : warnings) printer.add(warning, label);
  printer.finish();
}

}  // namespace tensorprep
