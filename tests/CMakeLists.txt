file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(piggy_test_support STATIC ${support_sources})
target_include_directories(piggy_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(piggy_test_support PUBLIC piggy_base)
piggy_batch(piggy_test_support ${support_sources})
piggy_use_headers(piggy_test_support piggy_headers)
target_compile_definitions(piggy_test_support PRIVATE
  PIGGY_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PIGGY_BINARY_DIR="${PROJECT_BINARY_DIR}")

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
