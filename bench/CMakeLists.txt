add_executable(kernlink_bench kernlink_bench.cpp)
target_link_libraries(kernlink_bench PRIVATE kernlink::kernlink Threads::Threads)
