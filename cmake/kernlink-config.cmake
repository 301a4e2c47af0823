include("${CMAKE_CURRENT_LIST_DIR}/kernlink-targets.cmake")

foreach(_kernlink_component IN LISTS kernlink_FIND_COMPONENTS)
  if(_kernlink_component STREQUAL "mpi" AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/kernlink-mpi-targets.cmake")
    include(CMakeFindDependencyMacro)
    find_dependency(MPI COMPONENTS CXX)
    include("${CMAKE_CURRENT_LIST_DIR}/kernlink-mpi-targets.cmake")
    set(kernlink_mpi_FOUND TRUE)
  elseif(kernlink_FIND_REQUIRED_${_kernlink_component})
    set(kernlink_FOUND FALSE)
    set(kernlink_NOT_FOUND_MESSAGE
        "This Kernlink has no `${_kernlink_component}`. Its one component is `mpi`, which is built where MPI is installed.")
  endif()
endforeach()
