#include "support/support.hpp"

int main(int count, char** arguments) {
  testing::InitGoogleMock(&count, arguments);
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  return RUN_ALL_TESTS();
}
