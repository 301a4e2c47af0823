# Fourier transforms on the host are DUCC's, whose files for them have the BSD licence. Distributions have no
# package of its headers, so pip fetches its source, unless KERNLINK_DUCC_ARCHIVE names a copy.
set(ducc_version 0.42.0)
set(ducc_hash 4e11c59b53a43355b053aebb2a62ee16eebeed026575f7d216cf09d437ce52ef)
set(KERNLINK_DUCC_ARCHIVE "" CACHE FILEPATH "ducc0-${ducc_version}.tar.gz, for a build with no network")

set(ducc_folder ${PROJECT_BINARY_DIR}/ducc)
set(ducc_source ${ducc_folder}/ducc0-${ducc_version})
if(NOT EXISTS ${ducc_source})
  set(archive ${KERNLINK_DUCC_ARCHIVE})
  if(NOT archive)
    # The Python that builds a wheel may have no pip, or hide it.
    set(isolated ${CMAKE_COMMAND} -E env --unset=PYTHONPATH)
    execute_process(COMMAND ${isolated} ${KERNLINK_PYTHON3} -m venv ${ducc_folder}/venv COMMAND_ERROR_IS_FATAL ANY)
    # With a hash here, pip checks the archive before it runs any of it.
    file(WRITE ${ducc_folder}/requirements.txt "ducc0==${ducc_version} --hash=sha256:${ducc_hash}\n")
    execute_process(COMMAND ${isolated} ${ducc_folder}/venv/bin/python -m pip download --quiet --no-deps
                            --no-binary ducc0 --disable-pip-version-check --requirement requirements.txt
                    WORKING_DIRECTORY ${ducc_folder} RESULT_VARIABLE failed)
    file(REMOVE_RECURSE ${ducc_folder}/venv)
    if(failed)
      message(FATAL_ERROR "pip cannot fetch the source of ducc0 ${ducc_version}. Name a copy in KERNLINK_DUCC_ARCHIVE.")
    endif()
    set(archive ${ducc_folder}/ducc0-${ducc_version}.tar.gz)
  endif()
  file(SHA256 ${archive} hash)
  if(NOT hash STREQUAL ducc_hash)
    message(FATAL_ERROR "${archive} is not the source of ducc0 ${ducc_version}: its SHA-256 should be ${ducc_hash}")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${ducc_folder} PATTERNS ducc0-${ducc_version}/src)
endif()

# Of the inline functions that several objects have, the linker keeps the first. These are archives, which come
# after the library's own objects, and the baseline's comes first, so no AVX2 reaches code that all processors run.
set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND instruction_sets avx2)
  set(avx2_options -mavx2 -mfma)
endif()
foreach(instructions IN LISTS instruction_sets)
  set(target kernlink_fourier_${instructions})
  add_library(${target} STATIC src/backends/host/fourier/ducc.cpp)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                        VISIBILITY_INLINES_HIDDEN ON)
  # Under the sanitizers, each of these would take ten minutes to compile.
  target_compile_options(${target} PRIVATE -O2 -fno-sanitize=all ${${instructions}_options})
  # Kernlink's own threads share the lines.
  target_compile_definitions(${target} PRIVATE KERNLINK_INSTRUCTIONS=${instructions}
                             DUCC0_NAMESPACE=kernlink_ducc_${instructions} DUCC0_NO_LOWLEVEL_THREADING)
  target_include_directories(${target} PRIVATE include src)
  target_include_directories(${target} SYSTEM PRIVATE ${ducc_source}/src)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  target_link_libraries(kernlink_objects PUBLIC ${target})
endforeach()
target_compile_definitions(kernlink_objects PRIVATE KERNLINK_DUCC_VERSION="${ducc_version}")
