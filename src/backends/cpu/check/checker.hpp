#pragma once

#include <memory>

#include "backends/cpu/check/argument_copies.hpp"
#include "backends/cpu/check/findings.hpp"
#include "backends/cpu/check/strays.hpp"

namespace kernlink::cpu {

/// Watches one run of a kernel on the thread that makes it. It stops the kernel with a Fault where that
/// cannot go on.
class Checker {
 public:
  virtual ~Checker() = default;

  virtual const Ordering& ordering() const = 0;
  virtual Findings& findings() = 0;
  /// For a run that has ended in a Deadlock.
  virtual void note_deadlock() = 0;
  /// Whether the kernel has changed anything but its arguments and variables.
  virtual bool left_traces() const = 0;
  /// Those since it first read shared memory that nothing had written.
  virtual std::int64_t counted_accesses() const = 0;
  /// Gives the inspection its accesses, and takes what the kernel has written out of its globals'
  /// `unwritten`.
  virtual void conclude() = 0;
  /// A hash of each argument and variable that the kernel can write.
  virtual std::vector<std::size_t> results() const = 0;
};

std::unique_ptr<Checker> make_checker(CheckedImage& image, const Geometry& geometry, ArgumentCopies& copies,
                                      const Inspection& inspection, Strays& strays);

}  // namespace kernlink::cpu
