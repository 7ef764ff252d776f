find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# The back ends add their sources to this library.
add_library(act
  automatic_dictionary.cpp
  describe.cpp
  dictionary.cpp
  engine.cpp
  folded_grid.cpp
  grid.cpp
  grid_dictionary.cpp
  local_trend.cpp
  options.cpp
  plan.cpp
  result.cpp
  segment.cpp
  segment_seams.cpp
  settings.cpp
  sparse_matrix.cpp
  standard_errors.cpp
  stream.cpp
  synthesis.cpp
  user_dictionary.cpp
  whitening_filter.cpp
  whitening_fourier.cpp
  whitening_gaps.cpp
  whitening_noise.cpp
  thread_pool.cpp
)
add_library(act::act ALIAS act)
act_configure_target(act)
target_compile_features(act PUBLIC cxx_std_20)
target_include_directories(act PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(act PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> fmt::fmt Threads::Threads)
