#pragma once

// Tables of names, so that parsing, printing, help and error messages all list the same values.

#include <string>
#include <string_view>
#include <vector>

#include "lib/common/require.hpp"

namespace tensorprep {

template <class Value>
struct Named {
  std::string_view name;
  Value value;
};

template <class Value>
using Names = std::vector<Named<Value>>;

template <class Value>
std::string list_names(const Names<Value>& names, std::string_view separator = ", ") {
  std::string list;
  for (const Named<Value>& entry : names) list.append(list.empty() ? "" : separator).append(entry.name);
  return list;
}

template <class Value>
const Value& value_named(const Names<Value>& names, std::string_view name) {
  for (const Named<Value>& entry : names) {
    if (entry.name == name) return entry.value;
  }
  fail("'{}' is not one of {}", name, list_names(names));
}

template <class Value>
std::string name_of(const Names<Value>& names, const Value& value) {
  for (const Named<Value>& entry : names) {
    if (entry.value == value) return std::string(entry.name);
  }
  fail("a value is not one of {}", list_names(names));
}

}  // namespace tensorprep
