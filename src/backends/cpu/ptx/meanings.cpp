#include "backends/cpu/ptx/meanings.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace kernlink::cpu {
namespace {

constexpr auto instructions = std::to_array<PtxMeaning>({
    {"mov", "TT", "{0}"},
    {"cvta", "TT", "{0}"},
    {"selp", "TTTP", "{2} ? {0} : {1}"},

    {"add", "TNN", "{0} + {1}"},
    {"sub", "TNN", "{0} - {1}"},
    {"neg", "TN", "-{0}"},
    {"mul", "TNN", "{0} * {1}"},
    {"mul.lo", "TNN", "{0} * {1}"},
    {"mul.hi", "TWW", "{0} * {1} >> {bits}"},
    {"mul.wide", "WWW", "{0} * {1}"},
    {"mad.lo", "TNNN", "{0} * {1} + {2}"},
    {"mad.hi", "TWWN", "({0} * {1} >> {bits}) + {2}"},
    {"mad.wide", "WWWN", "{0} * {1} + {2}"},
    {"mad", "TTTT", "::fma({0}, {1}, {2})"},
    {"fma", "TTTT", "::fma({0}, {1}, {2})"},
    {"div", "TTT", "{0} / {1}"},
    {"rem", "TTT", "{0} % {1}"},
    {"abs", "TW", "::__kl_cpu::__magnitude({0})"},
    {"min", "TTT", "::min({0}, {1})"},
    {"max", "TTT", "::max({0}, {1})"},
    {"sad", "TWWN", "::__kl_cpu::__magnitude(__int128({0}) - __int128({1})) + {2}"},

    // The carry is the bit above the result.
    {"add.cc", "TZZ", "{0} + {1}"},
    {"sub.cc", "TZZ", "{0} - {1}"},
    {"addc", "TZZ", "{0} + {1} + __kl_carry"},
    {"subc", "TZZ", "{0} - {1} - __kl_carry"},
    {"mad.lo.cc", "TNNZ", "::__kl_cpu::__low<{bits}>({0} * {1}) + {2}"},
    {"mad.hi.cc", "TWWZ", "::__kl_cpu::__low<{bits}>({0} * {1} >> {bits}) + {2}"},
    {"madc.lo", "TNNZ", "::__kl_cpu::__low<{bits}>({0} * {1}) + {2} + __kl_carry"},
    {"madc.hi", "TWWZ", "::__kl_cpu::__low<{bits}>({0} * {1} >> {bits}) + {2} + __kl_carry"},

    {"and", "TTT", "{0} & {1}"},
    {"or", "TTT", "{0} | {1}"},
    {"xor", "TTT", "{0} ^ {1}"},
    {"not", "TT", "{bits} == 1 ? !{0} : ~+{0}"},
    {"lop3", "UUUUU", "::__kl_cpu::__by_table({0}, {1}, {2}, {3})"},
    {"shl", "TNU", "{1} < {bits} ? {0} << {1} % {bits} : 0"},
    {"shr", "TWU", "{0} >> ({1} < {bits} ? {1} : {bits})"},
    {"shf.l.wrap", "UUUU", "__funnelshift_l({0}, {1}, {2})"},
    {"shf.r.wrap", "UUUU", "__funnelshift_r({0}, {1}, {2})"},
    {"shf.l.clamp", "UUUU", "__funnelshift_lc({0}, {1}, {2})"},
    {"shf.r.clamp", "UUUU", "__funnelshift_rc({0}, {1}, {2})"},
    {"bfe", "TTUU", "::__kl_cpu::__field({0}, {1} & 255, {2} & 255)"},
    {"bfi", "TTTUU", "::__kl_cpu::__with_field({0}, {1}, {2} & 255, {3} & 255)"},
    {"bfind", "UT", "63 - __clzll({0} < 0 ? ~{0} : {0})"},
    {"brev", "TN", "__brevll({0}) >> (64 - {bits})"},
    {"popc", "UT", "__popcll({0})"},
    {"clz", "UT", "__clzll({0}) - (64 - {bits})"},
    {"prmt", "UUUU", "::__kl_cpu::__permuted({0}, {1}, {2})"},
    {"dp4a", "UFTU", "::__kl_cpu::__dot_of_bytes({0}, {1}) + {2}"},
    {"vabsdiff4.add", "UTTU", "({F}(-1) < 0 ? __vsads4({0}, {1}) : __vsadu4({0}, {1})) + {2}"},

    {"rcp", "TT", "1 / {0}"},
    {"sqrt", "TT", "::sqrt({0})"},
    {"rsqrt", "TT", "1 / ::sqrt({0})"},
    {"sin", "TT", "::sin({0})"},
    {"cos", "TT", "::cos({0})"},
    {"tanh", "TT", "::tanh({0})"},
    {"ex2", "TT", "::exp2({0})"},
    {"lg2", "TT", "::log2({0})"},
    {"copysign", "TTT", "::copysign({1}, {0})"},

    {"cvt", "FT", "{0}"},
    {"cvt.rni", "FT", "::__kl_cpu::__whole<{F}>(::rint({0}))"},
    {"cvt.rzi", "FT", "::__kl_cpu::__whole<{F}>(::trunc({0}))"},
    {"cvt.rmi", "FT", "::__kl_cpu::__whole<{F}>(::floor({0}))"},
    {"cvt.rpi", "FT", "::__kl_cpu::__whole<{F}>(::ceil({0}))"},

    // Unlike C++'s, this test for a difference fails for NaN.
    {"setp.ne", "PTT", "{0} < {1} || {0} > {1}"},
    {"setp.neu", "PTT", "{0} != {1}"},
    {"setp.eq", "PTT", "{0} == {1}"},
    {"setp.lt", "PTT", "{0} < {1}"},
    {"setp.le", "PTT", "{0} <= {1}"},
    {"setp.gt", "PTT", "{0} > {1}"},
    {"setp.ge", "PTT", "{0} >= {1}"},
    {"setp.lo", "PTT", "{0} < {1}"},
    {"setp.ls", "PTT", "{0} <= {1}"},
    {"setp.hi", "PTT", "{0} > {1}"},
    {"setp.hs", "PTT", "{0} >= {1}"},

    {"ld", "TA", "*{0}"},
    {"st", "-AT", "*{0} = {1}"},
    // These two are used to poll.
    {"ld.cg", "TA", "__ldcg({0})"},
    {"ld.cv", "TA", "__ldcv({0})"},
    {"ld.volatile", "TA", "*static_cast<volatile {F}*>({0})"},
    {"st.volatile", "-AT", "*static_cast<volatile {F}*>({0}) = {1}"},
    {"ld.relaxed", "TA", "__nv_atomic_load_n({0}, __NV_ATOMIC_RELAXED)"},
    {"ld.acquire", "TA", "__nv_atomic_load_n({0}, __NV_ATOMIC_ACQUIRE)"},
    {"st.relaxed", "-AT", "__nv_atomic_store_n({0}, {1}, __NV_ATOMIC_RELAXED)"},
    {"st.release", "-AT", "__nv_atomic_store_n({0}, {1}, __NV_ATOMIC_RELEASE)"},
    {"prefetch", "-A", "__builtin_prefetch({0})"},
    {"atom.add", "TAT", "atomicAdd({0}, {1})"},
    {"atom.min", "TAT", "atomicMin({0}, {1})"},
    {"atom.max", "TAT", "atomicMax({0}, {1})"},
    {"atom.and", "TAT", "atomicAnd({0}, {1})"},
    {"atom.or", "TAT", "atomicOr({0}, {1})"},
    {"atom.xor", "TAT", "atomicXor({0}, {1})"},
    {"atom.inc", "TAT", "atomicInc({0}, {1})"},
    {"atom.exch", "TAT", "atomicExch({0}, {1})"},
    {"atom.cas", "TATT", "atomicCAS({0}, {1}, {2})"},
    {"red.add", "-AT", "atomicAdd({0}, {1})"},
    {"red.min", "-AT", "atomicMin({0}, {1})"},
    {"red.max", "-AT", "atomicMax({0}, {1})"},
    {"membar", "-", "__threadfence()"},
    {"membar.cta", "-", "__threadfence_block()"},
    {"fence", "-", "__threadfence()"},
    {"fence.cta", "-", "__threadfence_block()"},

    // A barrier with a second operand is for part of a block, and is not known.
    {"bar", "-U", "__syncthreads()"},
    {"barrier", "-U", "__syncthreads()"},
    {"bar.warp", "-U", "__syncwarp({0})"},
    {"activemask", "U", "__activemask()"},
    {"vote.all", "PPU", "__all_sync({1}, {0})"},
    {"vote.any", "PPU", "__any_sync({1}, {0})"},
    {"vote.ballot", "UPU", "__ballot_sync({1}, {0})"},
    {"shfl.up", "UUUUU", "::__kl_cpu::__shuffled('u', {0}, {1}, {2}, {3}, __kl_in_range)"},
    {"shfl.down", "UUUUU", "::__kl_cpu::__shuffled('d', {0}, {1}, {2}, {3}, __kl_in_range)"},
    {"shfl.bfly", "UUUUU", "::__kl_cpu::__shuffled('x', {0}, {1}, {2}, {3}, __kl_in_range)"},
    {"shfl.idx", "UUUUU", "::__kl_cpu::__shuffled('i', {0}, {1}, {2}, {3}, __kl_in_range)"},
    {"nanosleep", "-U", "__nanosleep({0})"},
    {"trap", "-", "__trap()"},
});

constexpr auto registers = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"tid.x", "threadIdx.x"},
    {"tid.y", "threadIdx.y"},
    {"tid.z", "threadIdx.z"},
    {"ntid.x", "blockDim.x"},
    {"ntid.y", "blockDim.y"},
    {"ntid.z", "blockDim.z"},
    {"ctaid.x", "blockIdx.x"},
    {"ctaid.y", "blockIdx.y"},
    {"ctaid.z", "blockIdx.z"},
    {"nctaid.x", "gridDim.x"},
    {"nctaid.y", "gridDim.y"},
    {"nctaid.z", "gridDim.z"},
    {"WARP_SZ", "32"},
    {"laneid", "::__kl_cpu::__lane_id()"},
    {"warpid", "(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) / 32"},
    {"lanemask_eq", "1u << ::__kl_cpu::__lane_id()"},
    {"lanemask_lt", "~(~0u << ::__kl_cpu::__lane_id())"},
    {"lanemask_le", "~(~1u << ::__kl_cpu::__lane_id())"},
    {"lanemask_ge", "~0u << ::__kl_cpu::__lane_id()"},
    {"lanemask_gt", "~1u << ::__kl_cpu::__lane_id()"},
    {"clock", "clock64()"},
    {"clock64", "clock64()"},
    {"globaltimer", "clock64()"},
});

}  // namespace

const PtxMeaning* meaning_of_instruction(std::string_view name) {
  const auto* found = std::ranges::find(instructions, name, &PtxMeaning::name);
  return found != instructions.end() ? found : nullptr;
}

std::string_view meaning_of_register(std::string_view name) {
  const auto* found = std::ranges::find(registers, name, &decltype(registers)::value_type::first);
  return found != registers.end() ? found->second : std::string_view();
}

}  // namespace kernlink::cpu
