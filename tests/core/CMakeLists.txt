act_add_tests(whitening_tests SOURCES whitening_test.cpp)
