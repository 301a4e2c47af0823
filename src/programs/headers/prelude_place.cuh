// This word becomes a directive that includes the prelude, which differs for a checked launch and so is read
// only when the file is compiled.
__KL_PRELUDE
