#include "compile/outline.hpp"

#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(Outline, FindsKernelsAndTheirParameters) {
  const kl::Outline outline = kl::outline_of(kl::tokenize(R"cu(
    #define ENTRY extern "C" __global__
    #define BOUNDS(n) __launch_bounds__(n)
    const char* text = "__global__ void quoted()"; /* __global__ void commented() */
    using namespace std;
    ENTRY void BOUNDS(32) first(const float* __restrict__ in, int, unsigned int, float table[4], int n = f(1, 2)) {}
    namespace a { namespace { template <class T> void __global__ second(Pair<T, T> pair); } }
    __global__ void third(void) { if (1) { } })cu"));
  EXPECT_THAT(outline.languages, ElementsAre(kl::Language::cuda));
  const auto named = [](auto... names) { return ElementsAre(FieldsAre(names, testing::_, testing::_)...); };
  EXPECT_THAT(outline.kernels,
              ElementsAre(FieldsAre("first", false, named("in", "", "", "table", "n"), testing::_),
                          FieldsAre("a::second", true, named("pair"), testing::_),
                          FieldsAre("third", false, named(), testing::_)));
}

TEST(Outline, TellsAUseFromADeclaration) {
  for (const char* use :
       {"void f(mint* a, mint n, unsigned mint u, const mint c, mint);", "x = (mint)y * sizeof(mint);",
        "typedef mint Index;", "using Index = mint;", "using Index = unsigned mint;", "#define T mint\n;",
        "f<int, mint>(a); x = 2 * mint(y);", "__shared__ mint held[4];",
        "#ifndef mint\n#define mint int\n#endif", "return mint(x);", "p = (const mint*)q;"}) {
    EXPECT_TRUE(kl::uses_without_declaring(kl::tokenize(use), "mint")) << use;
  }
  for (const char* own :
       {"typedef int mint;", "typedef unsigned mint;", "using mint = int;", "float mint = 0;",
        "struct mint {};", "typedef struct { int v; } mint;", "#define mint int", "void f(float mint);",
        "void f(float* mint, int n);", "float maxt, mint;", "int mint(int a);", "int mint[3];",
        "template <typename mint> void f(mint a);", "// mint\n\"mint\" peppermint"}) {
    EXPECT_FALSE(kl::uses_without_declaring(kl::tokenize(own), "mint")) << own;
  }
}

}  // namespace
