find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp checks/*.cpp)
add_executable(kernlink_cli ${sources})
# The checks are a unit of their own, since their helpers have names that the commands use too.
set_target_properties(kernlink_cli PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP commands)
list(FILTER sources INCLUDE REGEX /checks/[^/]*$)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP checks)
target_link_libraries(kernlink_cli PRIVATE kernlink::kernlink CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)

file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(kernlink_cli PROPERTIES OUTPUT_NAME kernlink EXPORT_NAME command
                      INSTALL_RPATH "$ORIGIN/${library_folder}")
install(TARGETS kernlink_cli EXPORT kernlink-targets)
