act_add_tests(result_tests SOURCES result_file_test.cpp LIBRARIES act_results)
add_subdirectory(readers)
