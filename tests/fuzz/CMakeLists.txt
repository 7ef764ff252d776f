# A project of its own, because it needs Clang and only the readers: see docs/formats.md.
cmake_minimum_required(VERSION 3.24)
project(act_fuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(ACT_SANITIZE "address,undefined" CACHE STRING "")
include(${root}/cmake/sanitizers.cmake)
add_compile_options(-O1 -fsanitize=fuzzer-no-link)

find_package(fmt REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SndFile REQUIRED IMPORTED_TARGET sndfile)

file(GLOB_RECURSE readers CONFIGURE_DEPENDS ${root}/data/readers/*.cpp)
add_library(fuzzed_readers STATIC ${readers} ${root}/data/hdf5.cpp ${root}/data/source.cpp ${root}/data/text.cpp
  ${root}/tests/data/readers/made_files.cpp ${root}/tests/data/readers/promises.cpp)
target_include_directories(fuzzed_readers PUBLIC ${root} ${root}/core/include ${HDF5_INCLUDE_DIRS})
target_link_libraries(fuzzed_readers PUBLIC fmt::fmt ${HDF5_C_LIBRARIES} PkgConfig::SndFile)

foreach(family text edf npy wav)
  add_executable(fuzz_${family} fuzz_reader.cpp)
  target_compile_definitions(fuzz_${family} PRIVATE ACT_FUZZ_FAMILY="${family}")
  target_link_libraries(fuzz_${family} PRIVATE fuzzed_readers -fsanitize=fuzzer)
endforeach()
