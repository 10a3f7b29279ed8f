#pragma once

#include "lib/common/warnings.hpp"
#include "lib/sources/find_inputs.hpp"

namespace tensorprep {

struct MemberRules {
  InputKinds kinds;
  bool keep_extension = false;
  bool wants_companions = false;
  bool wants_class_members = false;  ///< Only the `.cls` members are companions.
};

/// The members of a tar archive that a folder would give, in the archive's order. `remarks` is told at the
/// end of what the user may have meant as input too.
std::unique_ptr<Unpacker> unpack_archive(const Item& archive, const MemberRules& rules, Warnings& remarks);

}  // namespace tensorprep
