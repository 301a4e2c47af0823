#pragma once

#include <optional>
#include <string>
#include <vector>

#include "errors.hpp"
#include "kernlink/device.hpp"
#include "kernlink/volume.hpp"

// Each command takes its options as they were typed, and returns the exit status.
namespace cli {

struct InfoOptions {
  bool json = false;
};
int info(const InfoOptions& options, std::optional<kl::Device> device);

struct RunOptions {
  std::string source;
  std::vector<std::string> arguments;
  std::string kernel;
  std::optional<std::string> block;
  std::optional<std::string> threads;
  std::optional<std::string> grid;
  std::string shared = "0";
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
  std::optional<std::string> precision;
  std::vector<std::string> outputs;
  std::optional<std::string> dtype;
  bool clip = false;
};
int run(const RunOptions& options, std::optional<kl::Device> device);

struct EvalOptions {
  std::optional<std::string> expression;
  std::vector<std::string> bindings;
  std::optional<std::string> output;
  std::optional<std::string> dtype;
  bool clip = false;
  bool list = false;
};
int eval(const EvalOptions& options, std::optional<kl::Device> device);

struct RenderOptions {
  std::string volume;
  std::optional<std::string> shape;
  std::optional<std::string> dtype;
  std::int64_t offset = 0;
  bool big_endian = false;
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
  std::optional<std::string> today;
  std::optional<std::string> dates;
  std::optional<std::int64_t> steps, paths, seed;
};
int price(const PriceOptions& options, std::optional<kl::Device> device);

}  // namespace cli
