add_executable(kernlink_bench kernlink_bench.cpp)
target_link_libraries(kernlink_bench PRIVATE kernlink::kernlink Threads::Threads)

add_executable(kernlink_everyday kernlink_everyday.cpp ${PROJECT_SOURCE_DIR}/cli/evaluator.cpp)
target_include_directories(kernlink_everyday PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(kernlink_everyday PRIVATE kernlink::kernlink fmt::fmt)
