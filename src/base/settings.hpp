#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// The environment variables that the library reads. One that is empty counts as unset.
namespace kernlink::settings {

std::optional<std::string> variable(const char* name);

/// The user's cache folder: XDG_CACHE_HOME, or `.cache` in HOME.
std::optional<std::filesystem::path> user_caches();
/// KERNLINK_CACHE_DIR, or `kernlink` in the user's cache folder. None if the user has no such folder.
std::optional<std::filesystem::path> cache_directory();
/// KERNLINK_MEMORY_LIMIT. Throws ArgumentError if it is not a size.
std::optional<std::int64_t> memory_limit();
/// KERNLINK_TRACE.
bool trace();
/// KERNLINK_STAGES.
bool shows_stages();
/// KERNLINK_CHECK.
bool check();
/// KERNLINK_ACCESSES.
bool shows_accesses();

/// Whether the comma-separated KERNLINK_EMULATE has `trait`. With it the tests make a CPU behave as other
/// devices do: "gpu-shape", "separate-memory", "no-float64" and the like. With "checked", built-ins run as
/// checked launches do.
bool emulates(std::string_view trait);

/// Reads "1048576", "64MiB", "1.5 GB" or "2g". Every unit is a power of 1024, except KB, MB, GB and TB.
std::optional<std::int64_t> parse_bytes(std::string_view text);

}  // namespace kernlink::settings
