#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace kernlink {

/// The base of everything that Kernlink throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call was given something that it cannot take.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// A kernel does not compile. The message holds the compiler's log, with the source's own file and line.
class CompileError : public Error {
 public:
  using Error::Error;
};

/// No room is left, even after emptying the cache and moving idle arrays to the host.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A device is absent, or it or its driver failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A file is missing, damaged, too large, or cannot be written.
class FileError : public Error {
 public:
  using Error::Error;
};

/// A checked launch found a fault in a kernel.
class CheckError : public Error {
 public:
  using Error::Error;
};

}  // namespace kernlink
#pragma GCC visibility pop
