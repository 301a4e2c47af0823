find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# The tests are mostly assertions, which compile slowly when they are optimised.
add_compile_options(-O1)

# Each folder is one test program, kernlink_FOLDER_tests.
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(kernlink_test_support OBJECT ${support})
target_include_directories(kernlink_test_support PUBLIC .)
target_link_libraries(kernlink_test_support PUBLIC kernlink_objects GTest::gtest GTest::gmock)

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders mpi)
foreach(folder IN LISTS folders)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(kernlink_${folder}_tests ${files})
  target_link_libraries(kernlink_${folder}_tests PRIVATE kernlink_test_support kernlink_objects)
  add_test(NAME ${folder} COMMAND kernlink_${folder}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
target_link_libraries(kernlink_expr_tests PRIVATE rapidcheck)

# Runs a program again on a machine with no GPU, with its devices made to behave as GPUs do.
function(emulate folder traits)
  add_test(NAME ${folder}:${traits} COMMAND kernlink_${folder}_tests ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${folder}:${traits} PROPERTIES ENVIRONMENT KERNLINK_EMULATE=${traits})
endfunction()
emulate(core separate-memory)
emulate(kernels separate-memory --gtest_filter=Arguments.*)
emulate(expr no-interpreter --gtest_filter=*/cpu)
emulate(expr gpu-shape,separate-memory,no-interpreter --gtest_filter=Fusion.*:RandomPrograms.*)
emulate(image vkfft --gtest_filter=Images.Trimming*)
emulate(arrays clblast --gtest_filter=Arrays.EachTypes*opencl*)
emulate(expr no-float64 --gtest_filter=Types.*)

# Where Clang and LLVM are installed, only this has kernels that wait run on fibers.
add_test(NAME cpu:fibers COMMAND kernlink_cpu_tests --gtest_filter=*/gcc WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(cpu:fibers PROPERTIES ENVIRONMENT KERNLINK_CLANG=none)

# Its ranks use the shared libraries, as an application does. tests/mpi/test_jobs.py runs the jobs that must fail.
if(TARGET kernlink::mpi)
  file(GLOB files CONFIGURE_DEPENDS mpi/*.cpp)
  add_executable(kernlink_mpi_tests ${files} support/support.cpp)
  target_include_directories(kernlink_mpi_tests PRIVATE .)
  target_link_libraries(kernlink_mpi_tests PRIVATE kernlink::mpi GTest::gtest GTest::gmock)
  foreach(ranks 1 2 3)
    add_test(NAME mpi:${ranks} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi/launch ${ranks} $<TARGET_FILE:kernlink_mpi_tests>)
    set_tests_properties(mpi:${ranks} PROPERTIES TIMEOUT 900 RESOURCE_LOCK mpi)
  endforeach()
endif()

# scripts/fuzz builds this.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(kernlink_fuzz fuzz/parsers.cpp ../cli/dates.cpp ../cli/literals.cpp)
  target_link_libraries(kernlink_fuzz PRIVATE kernlink_objects)
  target_link_options(kernlink_fuzz PRIVATE -fsanitize=fuzzer)
endif()
