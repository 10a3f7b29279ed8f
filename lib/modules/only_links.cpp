// A module built from this file has no code. It only links a library, whose functions are then found through
// it. Unlike a library that is opened by name, that one shows among a package's dependencies.
