// The options and help of every command. CLI11 is slow to compile, so no other file includes it.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <new>
#include <ranges>
#include <span>
#include <system_error>

#include "commands.hpp"
#include "literals.hpp"

namespace cli {
namespace {

constexpr const char* program_footer = R"(Examples:
  kernlink info
  kernlink check
  kernlink run add_two.cl 1..100 @size
  kernlink compile blur.cu --arch sm_90 -o blur.ptx
  kernlink cc saxpy.cu -o saxpy
  kernlink eval 'image.closing(img, 7)' img=scan.png -o clean.png
  kernlink price book.csv --outputs value,delta -o priced.csv
  kernlink render head.raw --shape 174x512x512 -o head.png
  kernlink run --help

The exit status is 0 for success, 2 for wrong usage and 1 for any other failure.)";

constexpr const char* info_footer = R"(Examples:
  kernlink info
  kernlink info --json --device cuda)";

constexpr const char* check_footer =
    R"(Each area's results are compared with those of plain loops on the host. Paste the report into a bug's description.

Examples:
  kernlink check
  kernlink check --device opencl morphology counting)";

constexpr const char* run_footer =
    R"(Give one argument for each of the kernel's parameters. It is converted to that parameter's type.
  photo.png  data.npy     a picture, or a NumPy or CSV file, which is not changed
  3  -0.5  1e-3  true     a number
  [1,2,3]  [[1,2],[3,4]]  an array, or the components of a vector such as float3
  1..100                  the integers from 1 to 100, both included
  zeros:4x5               4 rows of 5 zeros, as room for a result
  null                    a null pointer
  {1,2.5}  [{1,2},{3,4}]  a struct, with a number for each member, or an array of structs
  texture:linear,wrap,normalized:photo.png
                          any array for a texture or a surface, with options or without. They are
                          nearest, linear; clamp, wrap, mirror, border; normalized coordinates;
                          unit, to read integers from 0 to 1; over, for tex1Dfetch; and a type
  sampler                 the OpenCL sampler of the texture before it
  @width  @height  @channels  @size
                          a property of the first array; @size counts its elements
  local:1024              that many bytes for an OpenCL __local pointer

The results are the buffers that are not const, and the surfaces. With no -o they are printed.
With neither --threads nor --grid, the largest array decides the size of the launch.

Examples:
  kernlink run add_two.cl 1..100 @size
  kernlink run negate.cu --block 16x16 photo.png @width @height @channels -o negative.png
  kernlink run blas.cu --kernel saxpy -D UNROLL=4 -2.5 x.npy y.npy @size -o y=result.npy
  kernlink run blur.cu --check --timeout 10 x.npy zeros:4096 @size
  kernlink run blur.cu --tune block=64,128,256 --tune UNROLL=1,4 x.npy zeros:4096 @size)";

constexpr const char* compile_footer =
    R"(With --arch it needs NVRTC, but no GPU. Without, it compiles for a device of this machine.
With no --kernel it takes every kernel that is not a template.

Examples:
  kernlink compile blur.cu --arch sm_90 -o blur.cubin
  kernlink compile scan.cu --kernel 'scan<float, 256>' --arch sm_80 --json
  kernlink compile blur.cu --device cpu)";

constexpr const char* eval_footer =
    R"(The expression has Python's and C's operators, calls with keywords, lists, slices and the library's functions.
A variable is a file, a number, [1,2,3] or 1..100. With no -o, the result is printed.
Statements such as `m = img > 9;` before the expression name values that it uses more than once.

A quoted pattern runs the expression on each file that it matches, and a bad file does not stop the rest.
{name} and {ext} in -o are then that file's name and extension. Numbers and tables give rows of one CSV.

Examples:
  kernlink eval 'image.subtract(img, image.opening(img, 15))' img=photo.jpg -o tophat.png
  kernlink eval 'image.closing(img, 3)' img='scans/*.png' -o 'clean/{name}.png'
  kernlink eval 'sum(img > 200) / img.size' img='scans/*.tif' -o bright.csv
  kernlink eval 'image.measure(image.label(image.threshold(img)), img)' img='cells/*.tif' -o cells.csv)";

constexpr const char* render_footer =
    R"(A .npy file or a TIFF stack has its own shape and type. Any other file is raw voxels.
The first page is on top. From --elevation 90 --azimuth 0, the pages lie as pictures do.

Examples:
  kernlink render head.raw --shape 174x512x512 -o head.png
  kernlink render ct.raw --shape 200x512x512 --dtype int16 --spacing 2,1,1 --window -200,1200 --transfer bone -o ct.png
  kernlink render cells.tif --channel 1 --mode maximum --frames 72 -o 'turn/{frame}.png')";

constexpr const char* price_footer =
    R"(Each row is an option, and an empty cell is a term that is not given. Other columns are kept.
  always     contract, type, spot, strike, expiry, rate, volatility
  optional   dividend, barrier, rebate, fixings, first_fixing, exercises, extreme, average_so_far, elapsed,
             past_fixings, exchange_rate, exchange_volatility, foreign_rate, correlation, method, steps,
             paths, seed
  contract   european, american, bermudan, asian_{arithmetic,geometric}, barrier_{down,up}_{in,out},
             lookback_{fixed,floating}
  outputs    value, delta, gamma, vega, rho, theta, vanna, charm, color, speed, zomma, error

Rates are 0.05 or 5%. An expiry is years or a date. A bad row is reported, and the others are priced.

Examples:
  kernlink price book.csv --outputs value,delta -o priced.csv
  kernlink price book.csv --today 2030-01-15 --json)";

constexpr const char* several_devices_help = "Where to run; `all`, or names with commas, share a batch";

void add_device(CLI::App& command, std::optional<std::string>& device, const std::string& help) {
  command.add_option("--device", device, help + ": cpu, cuda, cuda:1, opencl, opencl:0.1, ...")
      ->type_name("NAME");
}

CLI::App* add_info(CLI::App& program, InfoOptions& options, std::optional<std::string>& device) {
  CLI::App* command = program.add_subcommand("info", "List the devices, and say why any kind is absent");
  command->footer(info_footer);
  command->add_flag("--json", options.json, "Print JSON");
  add_device(*command, device, "Show only this device");
  return command;
}

CLI::App* add_check(CLI::App& program, CheckOptions& options, std::optional<std::string>& device) {
  CLI::App* command = program.add_subcommand("check", "Test every area of the library on each device");
  command->footer(check_footer);
  command->add_option("names", options.names, "Run only these, of: " + check_names())->type_name("");
  command->add_flag("--in-process", options.in_process)->group("");
  add_device(*command, device, "Test only this device");
  return command;
}

void add_source(CLI::App& command, SourceOptions& options) {
  const auto add = [&](const char* names, auto& value, const char* type, const char* help) {
    return command.add_option(names, value, help)->type_name(type)->allow_extra_args(false);
  };
  add("source", options.file, "FILE", "The kernel's source, such as blur.cu or blur.cl, or PTX or a CUBIN")
      ->required();
  add("--kernel", options.kernel, "NAME", "Which kernel, where the source has several or a template");
  add("-D,--define", options.defines, "NAME[=VALUE]", "Define a macro");
  add("-I,--include", options.include_dirs, "FOLDER", "Look for headers there too");
  add("--option", options.compiler_options, "OPTION",
      "Pass one to the compiler, as --option=--use_fast_math");
  add("--precision", options.precision, "single|double", "Real_t; by default double where the device has it");
  add("--signature", options.signature, "PARAMETERS", "Those of PTX or a CUBIN, as 'float* a, int n'");
}

CLI::App* add_compile(CLI::App& program, CompileOptions& options, std::optional<std::string>& device) {
  CLI::App* command =
      program.add_subcommand("compile", "Show kernels' signatures and resources, and write PTX or a CUBIN");
  command->footer(compile_footer);
  add_source(*command, options.source);
  command->add_option("--arch", options.architecture, "The GPU's architecture, such as sm_90")
      ->type_name("NAME");
  command->add_option("-o,--output", options.output, "Write .ptx or .cubin there")->type_name("FILE");
  command->add_flag("--json", options.json, "Print JSON");
  add_device(*command, device, "Compile for this device");
  return command;
}

CLI::App* add_cache(CLI::App& program, CacheOptions& options, std::optional<std::string>& device) {
  CLI::App* command = program.add_subcommand("cache", "Show or clear the disk cache of compiled kernels");
  command->add_option("action", options.action, "The default is to show it")
      ->type_name("show|clear")
      ->check(CLI::IsMember({"show", "clear"}).description(""));
  command->add_flag("--clear", options.clear, "The same as `clear`");
  add_device(*command, device, "Changes nothing, since one cache serves all");
  command->add_flag("--json", options.json, "Print JSON");
  return command;
}

void add_run(CLI::App& program, RunOptions& options, std::optional<std::string>& device) {
  CLI::App* command = program.add_subcommand("run", "Run a CUDA C++ or OpenCL C kernel on files and numbers");
  command->footer(run_footer);
  const auto add = [&](const char* names, auto& value, const char* type, const char* help) {
    return command->add_option(names, value, help)->type_name(type);
  };
  const auto add_repeatable = [&](const char* names, auto& values, const char* type, const char* help) {
    add(names, values, type, help)->allow_extra_args(false);
  };
  add_source(*command, options.source);
  add("arguments", options.arguments, "", "The kernel's arguments; see below");
  add("--block", options.block, "X[xY[xZ]]", "Threads in a block, such as 256 or 16x16");
  add("--threads", options.threads, "X[xY[xZ]]", "Threads in all, rounded up to whole blocks");
  add("--grid", options.grid, "X[xY[xZ]]", "Blocks in all")->excludes("--threads");
  add("--shared", options.shared, "BYTES", "CUDA's dynamic shared memory for each block");
  command->add_flag("--check", options.check, "Look for overruns, races and the like; cpu finds the most");
  command->add_flag("--time", options.time, "Print the time of a launch rather than the results");
  command
      ->add_flag("--accesses", options.accesses, "On cpu, print what each line's accesses would cost a GPU")
      ->excludes("--time");
  add_repeatable("--tune", options.tune, "block=A,B|MACRO=A,B",
                 "Time every combination, and write the best one's results");
  add("--timeout", options.timeout, "SECONDS", "Fail if it runs longer, once compiled");
  command->add_flag("--json", options.json, "Print results, times and faults as JSON");
  add_device(*command, device, "Where to run");
  add_repeatable("-o,--output", options.outputs, "[NAME=]FILE",
                 "Write the result with that parameter name as .png, .jpg, .tif, .npy, .csv, ...");
  add("--dtype", options.dtype, "TYPE", "The element type in the files written, such as uint8");
  command->add_flag("--clip", options.clip, "Clip values that a file cannot hold, rather than fail");
}

CLI::App* add_eval(CLI::App& program, EvalOptions& options, std::optional<std::string>& device) {
  CLI::App* command =
      program.add_subcommand("eval", "Compute an expression of array and image functions on files");
  command->footer(eval_footer);
  command->add_option("expression", options.expression, "Such as 'image.gaussian(img, 2)'")->type_name("");
  command->add_option("variables", options.bindings, "The value of each name in it")->type_name("NAME=FILE");
  command->add_option("-o,--output", options.output, "Write the result as .png, .jpg, .tif, .npy, .csv, ...")
      ->type_name("FILE");
  command->add_option("--dtype", options.dtype, "The element type in the files written, such as uint8")
      ->type_name("TYPE");
  command->add_flag("--clip", options.clip, "Clip values that a file cannot hold, rather than fail");
  command->add_option("--quality", options.quality, "Of the JPEG files written")
      ->check(CLI::Range(1, 100))
      ->capture_default_str();
  command->add_option("--compression", options.compression, "Of the TIFF files written")
      ->transform(CLI::IsMember({"none", "deflate", "lzw", "zstd", "packbits"}, CLI::ignore_case))
      ->capture_default_str();
  command->add_flag("--source", options.source, "Print the fused kernel's source rather than the result")
      ->excludes("--output");
  command->add_flag("--list", options.list, "List the functions");
  add_device(*command, device, several_devices_help);
  return command;
}

CLI::App* add_render(CLI::App& program, RenderOptions& options, std::optional<std::string>& device) {
  CLI::App* command = program.add_subcommand("render", "Draw a volume, or a turntable of it");
  command->footer(render_footer);
  const auto add = [&](const char* names, auto& value, const char* type, const char* help) {
    return command->add_option(names, value, help)->type_name(type)->capture_default_str();
  };
  kl::RenderOptions& view = options.view;
  add("volume", options.volume, "FILE", "The volume")->required();
  add("-o,--output", options.output, "FILE", "The picture; {frame} stands for a frame's number")->required();
  add("--shape", options.shape, "PAGESxHEIGHTxWIDTH", "A raw file's shape");
  add("--dtype", options.dtype, "TYPE", "A raw file's element type; uint8 by default");
  add("--offset", options.offset, "BYTES", "The length of a raw file's header");
  command->add_flag("--big-endian", options.big_endian, "A raw file's most significant bytes come first");
  add("--channel", options.channel, "NUMBER", "The channel to draw, from 0, of a stack that has several");
  add("--spacing", options.spacing, "Z,Y,X", "A voxel's size along each axis");
  add("--size", options.size, "WIDTHxHEIGHT", "The picture's size");
  add("--frames", options.frames, "COUNT", "Pictures in one turn")
      ->check(CLI::Range(1, 100000).description(""));
  add("--azimuth", view.azimuth, "DEGREES", "The camera's turn around the axis of the pages");
  add("--elevation", view.elevation, "DEGREES", "Its height above them");
  add("--zoom", view.zoom, "FACTOR", "At 1 the volume fits from every side");
  add("--fov", view.fov, "DEGREES", "The field of view; 0 for parallel rays");
  add("--mode", view.mode, "composite|maximum", "Blend each ray's values, or take the greatest");
  add("--window", options.window, "LOW,HIGH", "The values at the transfer function's ends; by default all");
  add("--transfer", options.transfer, "NAME|FILE",
      "gray, bone, fire, or a .csv or .npy of red, green, blue, opacity");
  add("--density", view.density, "DEPTH", "The optical depth of the longest side at full opacity");
  add("--brightness", view.brightness, "FACTOR", "Multiplies the colours");
  add("--step", view.step, "VOXELS", "The distance between samples");
  add_device(*command, device, "Where to run");
  return command;
}

CLI::App* add_price(CLI::App& program, PriceOptions& options, std::optional<std::string>& device) {
  CLI::App* command = program.add_subcommand("price", "Price a CSV file of options, with their greeks");
  command->footer(price_footer);
  const auto add = [&](const char* names, auto& value, const char* type, const char* help) {
    return command->add_option(names, value, help)->type_name(type);
  };
  add("book", options.book, "FILE", "The options, or - for standard input")->required();
  add("--outputs", options.outputs, "NAME,...", "What to compute; value by default")
      ->delimiter(',')
      ->allow_extra_args(false);
  add("-o,--output", options.output, "FILE", "Write .csv or .json there, rather than print");
  command->add_flag("--json", options.json, "Give JSON");
  add("--encoding", options.encoding, "NAME", "The book's, such as windows-1252, if it is not Unicode");
  add("--today", options.today, "DATE", "The day from which dates count, as Actual/365");
  add("--dates", options.dates, "day-first|month-first", "The order in dates such as 01/02/2030")
      ->check(CLI::IsMember({"day-first", "month-first"}).description(""));
  add("--method", options.method, "auto|closed_form|tree|monte_carlo", "How to price every row")
      ->check(
          CLI::IsMember({"auto", "closed_form", "tree", "monte_carlo"}, CLI::ignore_case).description(""));
  add("--steps", options.steps, "COUNT", "Those of trees and simulations")
      ->check(CLI::Range(1, 65536).description(""));
  add("--paths", options.paths, "COUNT", "Those of simulations")
      ->check(CLI::Range(4L, 1L << 40).description(""));
  add("--seed", options.seed, "NUMBER", "That of simulations")
      ->check(CLI::Range(0L, 1L << 53).description(""));
  add_device(*command, device, several_devices_help);
  return command;
}

/// Whether a word that starts with a dash is an expression such as `-x + 1`, which no option looks like.
bool is_negation(std::string_view word) {
  return !word.starts_with("--") && !word.starts_with("-o") && word != "-h";
}

/// Last word first, as CLI11 takes them. It would split `[1,2]` at its commas and take `-.5` or `-inf` for an
/// option; a leading blank hides those from it, and means nothing in a literal. It would also end the command
/// at `--`, so the file names that this protects get `./` instead.
std::vector<std::string> words_for_parser(int count, char** arguments) {
  std::vector<std::string> words;
  bool options_ended = false;
  for (const std::string word : std::span(arguments, count).subspan(std::min(count, 1))) {
    const bool dashed = word.starts_with('-');
    if (word == "--" && !options_ended) {
      options_ended = true;
    } else if ((word.starts_with('[') && word.ends_with(']')) ||
               (dashed && (parse_number(word) || parse_range(word) ||
                           (!words.empty() && words.back() == "eval" && is_negation(word))))) {
      words.push_back(' ' + word);
    } else {
      words.push_back(dashed && options_ended ? "./" + word : word);
    }
  }
  std::ranges::reverse(words);
  return words;
}

bool names_several(const std::string& names) {
  return in_lower_case(trimmed(names)) == "all" || names.find(',') != names.npos;
}

/// A name, several with commas between them, or `all`.
std::vector<kl::Device> devices_named(const std::string& names) {
  std::vector<kl::Device> devices;
  if (in_lower_case(trimmed(names)) != "all") {
    for (const auto name : std::views::split(names, ','))
      devices.emplace_back(std::string_view(name.begin(), name.end()));
    return devices.empty() ? std::vector{kl::Device(names)} : devices;
  }
  for (const kl::Device device : kl::devices()) {
    // NVIDIA's OpenCL offers the same cards again.
    const auto is_same = [&](kl::Device cuda) {
      return cuda.info().language != device.info().language && cuda.info().model == device.info().model;
    };
    if (!device.info().gpu || std::ranges::none_of(devices, is_same)) devices.push_back(device);
  }
  return devices;
}

int execute(int count, char** arguments) {
  // `kernlink cc --toolkit` makes a link of this name.
  if (const std::filesystem::path command = arguments[0]; command.filename() == "nvcc")
    return cc({arguments + 1, arguments + count}, command.parent_path().parent_path());
  if (count > 1 && std::string_view(arguments[1]) == "cc") return cc({arguments + 2, arguments + count});
  CLI::App program("Runs kernels and array expressions on GPUs and CPUs.", "kernlink");
  program.footer(program_footer);
  program.get_formatter()->column_width(34);
  program.set_version_flag("--version", fmt::format("kernlink {}", kl::version()));
  program.require_subcommand(0, 1);
  std::optional<std::string> device_name;
  add_device(program, device_name, "The device to use");
  InfoOptions info_options;
  CheckOptions check_options;
  RunOptions run_options;
  CompileOptions compile_options;
  CacheOptions cache_options;
  EvalOptions eval_options;
  PriceOptions price_options;
  RenderOptions render_options;
  const CLI::App* info_command = add_info(program, info_options, device_name);
  const CLI::App* check_command = add_check(program, check_options, device_name);
  add_run(program, run_options, device_name);
  const CLI::App* compile_command = add_compile(program, compile_options, device_name);
  program.add_subcommand("cc", "Build a whole CUDA program to run with no GPU, as nvcc would");
  const CLI::App* cache_command = add_cache(program, cache_options, device_name);
  const CLI::App* eval_command = add_eval(program, eval_options, device_name);
  const CLI::App* price_command = add_price(program, price_options, device_name);
  const CLI::App* render_command = add_render(program, render_options, device_name);

  try {
    program.parse(words_for_parser(count, arguments));
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto commands = program.get_subcommands();
    wrong_usage("{}\nSee `kernlink {}--help`.", error.what(),
                commands.empty() ? "" : commands.front()->get_name() + " ");
  }
  if (program.get_subcommands().empty()) wrong_usage("a command is needed\n\n{}", program.help());

  if (program.got_subcommand("cc")) wrong_usage("cc builds for the cpu device, and takes no --device");
  const std::vector<kl::Device> devices =
      device_name ? devices_named(*device_name) : std::vector<kl::Device>();
  if (eval_command->parsed()) return eval(eval_options, devices);
  if (price_command->parsed()) return price(price_options, devices);
  std::optional<kl::Device> device;
  if (device_name && !names_several(*device_name)) device = devices[0];
  if (device_name && !device)
    wrong_usage("--device {}: only eval and price use several devices", *device_name);
  if (check_command->parsed()) return check(check_options, device);
  if (compile_command->parsed()) return compile(compile_options, device);
  if (cache_command->parsed()) return cache(cache_options);
  if (render_command->parsed()) return render(render_options, device);
  return info_command->parsed() ? info(info_options, device) : run(run_options, device);
}

}  // namespace
}  // namespace cli

int main(int count, char** arguments) {
  try {
    const int status = cli::execute(count, arguments);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    cli::report("cannot write to standard output: " + std::generic_category().message(errno));
  } catch (const kl::ArgumentError& error) {
    cli::report(error.what());
    return cli::usage_status;
  } catch (const std::bad_alloc&) {
    cli::report("the host is out of memory");
  } catch (const std::exception& error) {
    cli::report(error.what());
  }
  return cli::failure_status;
}
