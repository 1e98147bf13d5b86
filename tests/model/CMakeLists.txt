add_executable(model_sample sample.cc)
set_target_properties(model_sample PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(model_sample PRIVATE piggy_boot)
piggy_use_headers(model_sample piggy_headers)

piggy_test(model_test SOURCES cachemeter_test.cc time_model_test.cc LINKS piggy_boot COST 20)
