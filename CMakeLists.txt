cmake_minimum_required(VERSION 3.22)
project(kernlink VERSION 0.1.0 LANGUAGES C CXX)

option(KERNLINK_TESTS "Build the tests" OFF)
option(KERNLINK_PROGRAMS "Build the command line, the examples and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(KERNLINK_PYTHON "Build the Python package" OFF)
option(KERNLINK_CUDA "Build the cuda device if CUDA's headers are found" ON)
option(KERNLINK_OPENCL "Build the opencl device if OpenCL's headers are found" ON)
option(KERNLINK_MPI "Build kernlink::mpi if MPI is found" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Each folder is compiled and linted as one file, since the standard headers take most of the time.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC does not see that a small vector's size and capacity agree, and warns of each move of one.
  add_compile_options(-Wno-stringop-overread -Wno-stringop-overflow -Wno-maybe-uninitialized -Wno-restrict)
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Boost REQUIRED CONFIG COMPONENTS context)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_library(KERNLINK_CSV csv REQUIRED)
# The archive comes first, since each shared library adds to the start of every program.
find_library(KERNLINK_PUGIXML NAMES libpugixml.a pugixml REQUIRED)
find_path(KERNLINK_PUGIXML_INCLUDE pugixml.hpp REQUIRED)
# These are opened at run time.
find_path(KERNLINK_ICU_INCLUDE unicode/ucnv.h REQUIRED)
find_path(KERNLINK_LCMS_INCLUDE lcms2.h REQUIRED)
find_path(KERNLINK_TIFF_INCLUDE tiffio.h REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(exif REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(xxhash REQUIRED libxxhash)

# Drivers are opened at run time, so a back end needs only its headers.
find_path(KERNLINK_CUDA_INCLUDE nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda
          PATH_SUFFIXES include nvidia/cu13/include)
find_path(KERNLINK_OPENCL_INCLUDE CL/cl.h HINTS ${KERNLINK_CUDA_INCLUDE})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX /src/backends/host/fourier/)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/*.kl src/*.cuh)
list(TRANSFORM kernels PREPEND ${PROJECT_SOURCE_DIR}/src/ OUTPUT_VARIABLE kernel_paths)
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src "-DFILES=${kernels}" -DOUTPUT=embedded.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${kernel_paths} cmake/embed.cmake
  VERBATIM)

# The table of operations, and the Python package's stubs for them, come from the public headers.
find_program(KERNLINK_PYTHON3 python3 REQUIRED)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS include/*.hpp)
file(GLOB generator CONFIGURE_DEPENDS scripts/declarations/*.py scripts/declarations/*.pattern)
add_custom_command(
  OUTPUT operations.cpp operations.pattern
  COMMAND ${KERNLINK_PYTHON3} -B ${PROJECT_SOURCE_DIR}/scripts/declarations/generate.py operations.cpp operations.pattern
  DEPENDS ${headers} ${generator}
  VERBATIM)
set_source_files_properties(${PROJECT_BINARY_DIR}/operations.cpp PROPERTIES COMPILE_OPTIONS -O1)

# The interpreter's loops for the host come from the table of functions.
set(function_tables ${PROJECT_SOURCE_DIR}/include/kernlink/functions.def ${PROJECT_SOURCE_DIR}/src/graph/all_functions.def)
add_custom_command(
  OUTPUT generated/function_code.inc
  COMMAND ${KERNLINK_PYTHON3} -B ${PROJECT_SOURCE_DIR}/scripts/function_code.py generated/function_code.inc ${function_tables}
  DEPENDS ${function_tables} scripts/function_code.py
  VERBATIM)

# The tests link these objects, to reach what the shared library hides.
add_library(kernlink_objects OBJECT embedded.cpp operations.cpp generated/function_code.inc)
foreach(backend CUDA OPENCL)
  string(TOLOWER ${backend} folder)
  if(KERNLINK_${backend} AND KERNLINK_${backend}_INCLUDE)
    target_compile_definitions(kernlink_objects PUBLIC KERNLINK_WITH_${backend})
    target_include_directories(kernlink_objects SYSTEM PUBLIC ${KERNLINK_${backend}_INCLUDE})
  else()
    message(STATUS "Kernlink is built without the ${folder} device")
    list(FILTER sources EXCLUDE REGEX "/src/backends/${folder}/")
  endif()
endforeach()
target_sources(kernlink_objects PRIVATE ${sources})
set_target_properties(kernlink_objects PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/src)
  string(REPLACE / _ folder ${folder})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
find_path(KERNLINK_VKFFT_INCLUDE vkFFT.h PATH_SUFFIXES vkFFT)
if(KERNLINK_VKFFT_INCLUDE)
  target_compile_definitions(kernlink_objects PUBLIC KERNLINK_WITH_VKFFT)
  target_include_directories(kernlink_objects SYSTEM PRIVATE ${KERNLINK_VKFFT_INCLUDE})
endif()
# VkFFT is a header of 30,000 lines that write kernels' source, and takes minutes to optimise.
set_source_files_properties(src/backends/opencl/vkfft.cpp PROPERTIES UNITY_GROUP vkfft
                            COMPILE_OPTIONS "-O0;-fno-sanitize=all")
# These loops must round as the built-ins of `cpu` do. Code for any type compares unsigned numbers with 0.
set_source_files_properties(
  src/interpret/host_loops.cpp PROPERTIES UNITY_GROUP interpret_loops COMPILE_OPTIONS
  "-ffp-contract=off;-fno-math-errno;-fno-trapping-math;-fno-strict-aliasing;-fno-sanitize=all;-w")
set_target_properties(kernlink_objects PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(kernlink_objects PRIVATE -fno-semantic-interposition)
target_compile_definitions(kernlink_objects PRIVATE KERNLINK_VERSION="${PROJECT_VERSION}")
target_include_directories(kernlink_objects PUBLIC include src PRIVATE ${PROJECT_BINARY_DIR}/generated ${xxhash_INCLUDE_DIRS}
                           ${KERNLINK_TIFF_INCLUDE} ${KERNLINK_LCMS_INCLUDE}
                           ${KERNLINK_PUGIXML_INCLUDE} ${KERNLINK_ICU_INCLUDE})
target_link_libraries(kernlink_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS} fmt::fmt
                      nlohmann_json::nlohmann_json Boost::context PNG::PNG JPEG::JPEG PkgConfig::exif ${KERNLINK_CSV}
                      ${KERNLINK_PUGIXML})

include(cmake/ducc.cmake)

add_library(kernlink SHARED)
add_library(kernlink::kernlink ALIAS kernlink)
target_link_libraries(kernlink PRIVATE kernlink_objects)
# The library's threads and exit handlers outlive a dlclose.
target_link_options(kernlink PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
# A program that has its own pugixml must not meet ours.
target_link_options(kernlink PRIVATE LINKER:--exclude-libs,libpugixml.a)
target_compile_features(kernlink PUBLIC cxx_std_20)
target_include_directories(kernlink PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# A wheel holds no links.
if(NOT SKBUILD)
  set_target_properties(kernlink PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kernlink)
write_basic_package_version_file(kernlink-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS kernlink EXPORT kernlink-targets)
install(EXPORT kernlink-targets NAMESPACE kernlink:: DESTINATION ${package_folder})
install(FILES cmake/kernlink-config.cmake cmake/kernlink-cuda.cmake ${PROJECT_BINARY_DIR}/kernlink-config-version.cmake
        DESTINATION ${package_folder})
install(DIRECTORY include/kernlink TYPE INCLUDE)

if(KERNLINK_MPI AND NOT SKBUILD)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_FOUND)
    add_subdirectory(mpi)
  else()
    message(STATUS "Kernlink is built without kernlink::mpi")
  endif()
endif()
if(KERNLINK_PROGRAMS)
  add_subdirectory(cli)
endif()
if(KERNLINK_PROGRAMS AND NOT SKBUILD)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(KERNLINK_PYTHON)
  add_subdirectory(python)
endif()
if(KERNLINK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
