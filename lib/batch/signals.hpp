#pragma once

namespace tensorprep {

/// From now on the first SIGINT or SIGTERM only asks the run to stop; a second ends the process.
void catch_stop_signals();

/// A closed pipe and a file size limit become errors of the write that meets them.
void catch_write_signals();

/// The signal that asked to stop, or 0.
int stop_signal();

}  // namespace tensorprep
