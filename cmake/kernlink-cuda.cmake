# kernlink_target_cuda(TARGET [OPTION...]) has `kernlink cc` build the target's .cu files, and its other C++ files
# with CUDA's headers. The options are nvcc's, such as -rdc=true. The project need not enable the CUDA language.
function(kernlink_target_cuda target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  if(sources)
    set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CXX)
  endif()
  # CMake puts the compiler and its options after the launcher.
  get_target_property(command kernlink::command LOCATION)
  set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER ${command} cc ${ARGN}
               -forward-unknown-to-host-compiler -ccbin)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES kernlink::kernlink)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:kernlink::kernlink>)
endfunction()
