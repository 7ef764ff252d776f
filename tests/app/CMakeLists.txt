act_add_tests(pipeline_tests SOURCES pipeline_test.cpp LIBRARIES act_app)
act_add_tests(view_tests SOURCES batch_test.cpp plot_test.cpp LIBRARIES act_app)
