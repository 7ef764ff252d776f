find_package(Eigen3 REQUIRED NO_MODULE)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# The back ends add their sources to this library.
add_library(act)
act_add_joined(act base *.cpp dictionary/*.cpp)
act_add_joined(act condition condition/*.cpp APART condition/fourier.cpp)
act_add_joined(act pursuit pursuit/*.cpp)
act_add_joined(act session session/*.cpp live/*.cpp)
act_add_joined(act findings findings/*.cpp)
add_library(act::act ALIAS act)
act_configure_target(act)
# That lets a loop run on vectors, and links no OpenMP.
set_source_files_properties(condition/fourier.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
target_compile_features(act PUBLIC cxx_std_20)
target_include_directories(act PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(act PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:FastFloat::fast_float>
  fmt::fmt Threads::Threads)
