act_add_tests(pipeline_tests SOURCES pipeline_test.cpp LIBRARIES act_app)
