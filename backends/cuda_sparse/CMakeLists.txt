target_sources(act PRIVATE no_cuda.cpp)
