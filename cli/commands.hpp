#pragma once

#include <optional>
#include <string>
#include <vector>

#include "errors.hpp"
#include "kernlink/device.hpp"
#include "kernlink/io.hpp"
#include "kernlink/volume.hpp"

// Each command takes its options as they were typed, and returns the exit status.
namespace cli {

struct InfoOptions {
  bool json = false;
};
int info(const InfoOptions& options, std::optional<kl::Device> device);

struct CheckOptions {
  /// With none, all are run.
  std::vector<std::string> names;
  /// Whether this is the process that runs the first of them, for another's report.
  bool in_process = false;
};
/// With commas between them.
std::string check_names();
int check(const CheckOptions& options, std::optional<kl::Device> device);

struct SourceOptions {
  std::string file;
  std::string kernel;
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
  std::vector<std::string> compiler_options;
  std::optional<std::string> precision;
  std::optional<std::string> signature;
};

struct RunOptions {
  SourceOptions source;
  std::vector<std::string> arguments;
  std::optional<std::string> block;
  std::optional<std::string> threads;
  std::optional<std::string> grid;
  std::string shared = "0";
  std::vector<std::string> outputs;
  std::optional<std::string> dtype;
  bool clip = false;
  bool check = false;
  bool time = false;
  bool accesses = false;
  std::vector<std::string> tune;
  std::optional<double> timeout;
  bool json = false;
};
int run(const RunOptions& options, std::optional<kl::Device> device);

struct CompileOptions {
  SourceOptions source;
  std::optional<std::string> architecture;
  std::optional<std::string> output;
  bool json = false;
};
int compile(const CompileOptions& options, std::optional<kl::Device> device);

struct CacheOptions {
  std::string action = "show";
  bool clear = false;
  bool json = false;
};
int cache(const CacheOptions& options);

struct EvalOptions {
  std::optional<std::string> expression;
  std::vector<std::string> bindings;
  std::optional<std::string> output;
  std::optional<std::string> dtype;
  bool clip = false;
  int quality = kl::WriteOptions().quality;
  std::string compression = kl::WriteOptions().compression;
  bool list = false;
  bool source = false;
};
/// With no `devices` it uses the default one. Several share a batch.
int eval(const EvalOptions& options, const std::vector<kl::Device>& devices);

struct RenderOptions {
  std::string volume;
  std::optional<std::string> shape;
  std::optional<std::string> dtype;
  std::int64_t offset = 0;
  bool big_endian = false;
  std::optional<std::int64_t> channel;
  std::string output;
  std::string size = "512x512";
  int frames = 1;
  std::optional<std::string> spacing;
  std::optional<std::string> window;
  std::string transfer = "gray";
  /// Those of its options that need no reading.
  kl::RenderOptions view;
};
int render(const RenderOptions& options, std::optional<kl::Device> device);

struct PriceOptions {
  std::string book;
  std::vector<std::string> outputs{"value"};
  std::optional<std::string> output;
  bool json = false;
  std::string encoding;
  std::optional<std::string> today;
  std::optional<std::string> dates;
  std::optional<std::string> method;
  std::optional<std::int64_t> steps, paths, seed;
};
int price(const PriceOptions& options, const std::vector<kl::Device>& devices);

/// `arguments` are nvcc's.
/// `toolkit` is the folder whose `bin/nvcc` was started, if one was.
int cc(const std::vector<std::string>& arguments, const std::filesystem::path& toolkit = {});

}  // namespace cli
