#pragma once

// What the program must know or arrange about the process that it finds itself in.

namespace tensorprep {

/// Must be called before any file is opened. A file would take the number of a closed standard stream, and
/// then receive that stream's text. This fills the number, in such a way that using the stream still fails.
/// @throws SystemError
void reserve_standard_streams();

/// The cores that the process may run on, or fewer if a control group's CPU quota pays for fewer.
int usable_cores();

}  // namespace tensorprep
