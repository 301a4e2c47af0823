file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(kernlink_mpi SHARED ${sources})
add_library(kernlink::mpi ALIAS kernlink_mpi)
target_link_libraries(kernlink_mpi PUBLIC kernlink::kernlink MPI::MPI_CXX PRIVATE fmt::fmt)
target_include_directories(kernlink_mpi PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
set_target_properties(kernlink_mpi PROPERTIES EXPORT_NAME mpi CXX_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN"
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

install(TARGETS kernlink_mpi EXPORT kernlink-mpi-targets)
install(EXPORT kernlink-mpi-targets NAMESPACE kernlink:: DESTINATION ${package_folder})
install(DIRECTORY include/kernlink TYPE INCLUDE)
