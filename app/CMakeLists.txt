find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# Everything but main, so that Python and the tests call the same code.
add_library(act_app STATIC
  backends.cpp
  bench.cpp
  ../bench/measurement.cpp
  ../bench/workload.cpp
  channel_choice.cpp
  command_line.cpp
  commands.cpp
  dictionary.cpp
  dictionary_flag.cpp
  excerpt.cpp
  flags.cpp
  info.cpp
  pipeline.cpp
  pipeline_fit.cpp
  progress_bar.cpp
  read_flags.cpp
  reconstruct.cpp
  reconstruction.cpp
  recording.cpp
  strongest_atoms.cpp
  transform.cpp
  transform_settings.cpp
  window_order.cpp
)
act_configure_target(act_app)
target_compile_definitions(act_app PRIVATE ACT_VERSION="${PROJECT_VERSION}")
target_link_libraries(act_app PUBLIC act::act act_data act_dictionaries act_results PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
# Parsing flags takes no time, and optimising the parser takes long.
set_source_files_properties(bench.cpp command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
include(views.cmake)

add_executable(act_cli main.cpp)
act_configure_target(act_cli)
set_target_properties(act_cli PROPERTIES OUTPUT_NAME act)
target_link_libraries(act_cli PRIVATE act_app)
