#include "lib/sinks/older_frames.hpp"

namespace tensorprep {

void OlderFrames::add(const Item& frame, bool is_streamed) {
  by_input_[frame.input] = {frame.name.substr(0, frame.name.rfind('/') + 1), frame.within.frame + 1,
                            is_streamed, frame.fault.empty()};
}

OlderFrames::Fate OlderFrames::fate_of(const KnownRecords::Other& other, bool is_complete) const {
  const auto found = other.within.is_frame() ? by_input_.find(other.input) : by_input_.end();
  if (found == by_input_.end()) return Fate::stays;
  const Frames& frames = found->second;
  if (!other.path.empty() && !other.path.starts_with(frames.folder)) return Fate::stays;
  if (other.within.frame < frames.count) return frames.is_streamed ? Fate::is_replaced : Fate::stays;
  return frames.last_is_whole && (is_complete || !frames.is_streamed) ? Fate::is_past_the_end : Fate::stays;
}

}  // namespace tensorprep
