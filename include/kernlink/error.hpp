#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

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

/// An index does not fit an array.
class IndexError : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

/// An array has no such axis.
class AxisError : public IndexError {
 public:
  using IndexError::IndexError;
};

/// A type cannot hold a number.
class OverflowError : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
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
  /// A line of the source, and the thread that was there. Positions are x first.
  struct Place {
    std::string file;
    int line = 0;
    std::array<std::int64_t, 3> thread{}, block{};
  };
  struct Report {
    /// "out_of_bounds", "misaligned", "read_only", "race", "uninitialized", "barrier" or "limit".
    std::string kind;
    std::string kernel;
    /// The parameter, array or variable that was accessed, and which of its elements.
    std::string parameter = {};
    std::optional<std::int64_t> index = {};
    /// None for a limit, or for what a guard zone caught.
    std::optional<Place> place = {};
    /// The other side of a race or of a divergent barrier.
    std::optional<Place> other = {};
  };

  CheckError(const std::string& message, Report report)
      : Error(message), report_(std::make_shared<const Report>(std::move(report))) {}
  const Report& report() const { return *report_; }

 private:
  std::shared_ptr<const Report> report_;
};

}  // namespace kernlink
#pragma GCC visibility pop
