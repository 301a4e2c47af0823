#pragma once

#include <optional>

#include "interpret/interpreter.hpp"

namespace kernlink {

/// The opcodes to compile into a GPU's interpreter that must have those `needed`. None if the device lacks
/// one of their types.
///
/// All the opcodes take ten times as long to compile as those that most programs use. So there are three
/// repertoires, each a part of the next, and a machine compiles each at most once.
std::optional<Opcodes> repertoire_for(const Opcodes& needed, const DeviceInfo& device);

}  // namespace kernlink
