include("${CMAKE_CURRENT_LIST_DIR}/kernlink-targets.cmake")
