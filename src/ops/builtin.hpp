#pragma once

#include <future>
#include <initializer_list>
#include <string>
#include <string_view>

#include "array/launching.hpp"
#include "array/view.hpp"
#include "base/shape.hpp"
#include "user/resident_texture.hpp"

namespace kernlink {

/// One of the library's kernel files, specialised by macros. Its kernel, `kl_main`, takes buffers and then
/// one struct. A line `#include "PATH"` in it stands for that file of `src/`.
class Builtin {
 public:
  struct Buffer {
    /// One that `is_addressable`. A handle to nothing is left out.
    Array array;
    Access access = Access::read;
  };

  /// `name` is what traces and errors call it.
  Builtin(Context& context, std::string_view name, std::string_view file, int group)
      : context_(context), name_(name), file_(file), group_(group) {}

  Builtin& define(std::string_view macro, std::int64_t value) { return spell(macro, std::to_string(value)); }
  Builtin& spell(std::string_view macro, std::string_view text);
  /// Whole lines of generated source.
  Builtin& add(std::string_view source);
  /// A typedef, with its size as the macro `alias`_BYTES.
  Builtin& define(std::string_view alias, DType type);

  /// Gives the kernel a table to read, as its last parameter, `KL_TABLE(Type, name)`, whose values are then
  /// `KL_VALUES(name)`, in the space `KL_TABLE_SPACE`. A small one travels with the launch, and needs no
  /// upload, if it would `leave` so many bytes of arguments.
  Builtin& table(HostArray values, std::int64_t leave = 0);
  /// Lets a kernel that includes texture.kl read it, through the parameters `TEXTURE`, which follow the
  /// struct.
  Builtin& texture(std::shared_ptr<ResidentTexture> texture);
  /// Lets the kernel read `array`, which is not empty, as components of `type` and in packs of `vector`. A
  /// pending array is computed on the way. lower/input.kl has the parameters for it, which come last.
  Builtin& input(const Array& array, DType type, int vector, Combiner combiner = {});
  /// The same for a `Callee`, whose `plan` is that of its step in `batch`. Both must outlive the launch.
  Builtin& input(const ir::Plan& plan, const Batch& batch, Combiner combiner);
  /// Once all is defined, starts compiling on another thread, for a method that has several kernels to wait
  /// for. The launch loads it, so that no module is loaded beside a vendor's library that is making a plan.
  Builtin& compile_ahead();

  template <class Arguments>
  void launch(std::int64_t groups, std::initializer_list<Buffer> buffers, const Arguments& arguments) const {
    launch(groups, std::span(buffers), arguments);
  }
  template <class Arguments>
  void launch(std::int64_t groups, std::span<const Buffer> buffers, const Arguments& arguments) const {
    launch(groups, buffers, LaunchArgument::of_value(&arguments, sizeof arguments));
  }

  /// How a kernel that includes kernels/fused.kl takes its elements.
  struct Fused {
    /// The neighbouring elements that a lane reads together, and writes together.
    int input_pack;
    int output_pack;
    /// About how many times it reads each element.
    std::int64_t times_read;
  };
  /// Records the launch of such a kernel as a statement, so that it fuses with the expressions before and
  /// after it. `target` and `input` are contiguous, of one shape, and do not overlap.
  template <class Arguments>
  void record(std::int64_t groups, const Array& target, const Array& input, const Arguments& arguments,
              const Fused& fused) const {
    record_bytes(groups, target, input, std::as_bytes(std::span(&arguments, 1)), fused);
  }
  /// Whether the kernel's input, and its output, are expressions rather than memory. `record` sets this
  /// itself.
  Builtin& fuses(bool input, bool output) {
    return define("FUSED_INPUT", input).define("FUSED_OUTPUT", output);
  }

  /// `plan` is that of the expressions that it fuses, if there are any.
  std::string source(const ir::Plan* plan) const;

 private:
  class Pending;

  void record_bytes(std::int64_t groups, const Array& target, const Array& input,
                    std::span<const std::byte> arguments, const Fused& fused) const;
  void require_groups(std::int64_t groups) const;
  /// Adds the table and the texture, which follow the struct.
  void add_extras(SmallVector<Use, 8>& uses, LaunchArguments& arguments) const;
  std::string key() const;
  Prepared prepare(const ir::Plan* plan) const;
  void launch(std::int64_t groups, std::span<const Buffer> buffers, LaunchArgument fixed) const;
  /// `batch` is the one that it runs in, if there is one, and `plan` is that of the expressions that it
  /// fuses.
  void queue(std::int64_t groups, SmallVector<Use, 8> uses, LaunchArguments arguments, const ir::Plan* plan,
             const Batch* batch) const;

  Context& context_;
  const std::string_view name_;
  const std::string_view file_;
  const int group_;
  std::string definitions_;
  std::vector<std::byte> small_table_;
  Array large_table_;
  std::shared_ptr<ResidentTexture> texture_;
  Array input_;
  DType input_type_ = bool_;
  int vector_ = 1;
  Combiner combiner_;
  const ir::Plan* step_plan_ = nullptr;
  const Batch* step_batch_ = nullptr;
  std::shared_future<Prepared> compiling_;
};

/// How many elements of `array`, as `type`, a lane had best fetch at once. It divides `multiple`.
int vector_for(Context& context, const Array& array, DType type, std::int64_t multiple);

/// Whether a kernel can be pointed so far into a storage, with the alignment of its widest access.
bool is_addressable(Context& context, std::int64_t byte_offset);
/// Whether it is contiguous, and starts at such a place.
bool is_addressable(Context& context, const View& view);
/// `array`, or a copy of it that `is_addressable`.
Array addressable(Context& context, const Array& array);

/// All the bytes behind `array`, for a kernel that is told its offset and strides.
Array storage_of(const Array& array);

/// A number in a kernel's struct, where it is `union { kl_int64 bits; TYPE value; }`. It must fit.
std::int64_t bits_of(const Scalar& number, DType type);

}  // namespace kernlink
