find_package(GTest REQUIRED)

# Each folder is one test program, kernlink_FOLDER_tests.
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(kernlink_test_support OBJECT ${support})
target_include_directories(kernlink_test_support PUBLIC .)
target_link_libraries(kernlink_test_support PUBLIC kernlink_objects GTest::gtest GTest::gmock)

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(kernlink_${folder}_tests ${files})
  target_link_libraries(kernlink_${folder}_tests PRIVATE kernlink_test_support kernlink_objects)
  add_test(NAME ${folder} COMMAND kernlink_${folder}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
