find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# build/python is a whole package, made of links to the Python source, the module and its stubs.
set(package ${CMAKE_CURRENT_BINARY_DIR}/kernlink)
file(MAKE_DIRECTORY ${package})
# Those of an earlier checkout may be of modules that are gone.
file(GLOB earlier ${package}/*.py ${package}/*.pyi)
if(earlier)
  file(REMOVE ${earlier})
endif()
file(GLOB modules CONFIGURE_DEPENDS kernlink/*.py kernlink/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN kernlink ${sources})
target_link_libraries(_core PRIVATE kernlink::kernlink fmt::fmt)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib")
set(stubs _core fft image linalg)
foreach(module IN LISTS stubs)
  nanobind_add_stub(${module}_stub MODULE kernlink.${module} OUTPUT ${package}/${module}.pyi INCLUDE_PRIVATE
                    PATTERN_FILE ${PROJECT_BINARY_DIR}/operations.pattern
                    PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR} DEPENDS _core)
endforeach()

if(SKBUILD)
  install(TARGETS _core DESTINATION .)
  list(TRANSFORM stubs REPLACE ".+" "${package}/\\0.pyi")
  install(FILES ${stubs} DESTINATION .)
  install(FILES _kernlink_command.py DESTINATION ${SKBUILD_PLATLIB_DIR})
endif()
