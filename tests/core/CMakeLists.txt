act_add_tests(whitening_tests SOURCES fourier_test.cpp whitening_test.cpp)
act_add_tests(thread_tests SOURCES thread_safety_test.cpp)
act_add_tests(core_tests SOURCES finder_test.cpp options_test.cpp session_test.cpp stream_test.cpp)
act_add_tests(live_tests SOURCES live_test.cpp)
