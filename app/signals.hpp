#pragma once

namespace tensorprep {

/// From now on a signal that would end the process, such as SIGINT, SIGTERM or SIGHUP, only asks it to stop.
/// A second SIGINT or SIGTERM ends it at once.
void catch_stop_signals();

/// The signal that asked to stop, or 0.
int stop_signal();

/// If a signal asked to stop, ends the process by it, so that a calling shell can stop its loop too.
void end_if_stopped();

}  // namespace tensorprep
