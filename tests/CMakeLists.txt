find_package(GTest REQUIRED)
find_package(fmt REQUIRED)
include(GoogleTest)

# act_add_tests(name SOURCES ... [LIBRARIES ...]): one GoogleTest program, each of its cases a CTest test.
function(act_add_tests name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  act_configure_target(${name})
  # Test bodies gain nothing from optimisation, and it triples their build time.
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE ACT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE act::act fmt::fmt GTest::gtest_main ${ARG_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

add_subdirectory(core)
add_subdirectory(backends)
if(ACT_BUILD_APP)
  add_subdirectory(data)
  add_subdirectory(app)
endif()
