#ifdef KERNLINK_WITH_OPENCL
#include "backends/opencl/build_log.hpp"

#include "support/support.hpp"

namespace {

TEST(BuildLog, UnnamedPlacesGetTheUsersFileAndLine) {
  const std::string source = "#define A 1\n#line 1 \"my \\\"own\\\".cl\"\none\ntwo\n#line 40\nforty\n";
  EXPECT_EQ(
      kl::opencl::with_source_lines("<kernel>:1:9: a\n<kernel>:4:2: b\nfrom <kernel>:6:\n<kernel>:x", source),
      "<kernel>:1:9: a\nmy \"own\".cl:2:2: b\nfrom my \"own\".cl:40:\n<kernel>:x");
}

}  // namespace
#endif
