act_add_tests(backend_tests SOURCES backend_test.cpp fit_quality_test.cpp)
