find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_library(ACT_HTTP_LIBRARY microhttpd REQUIRED)
find_path(ACT_HTTP_INCLUDE microhttpd.h REQUIRED)
find_path(ACT_CAIRO_INCLUDE cairo/cairo.h)
if(NOT ACT_CAIRO_INCLUDE)
  message(FATAL_ERROR "The command needs cairo/cairo.h; Debian and Ubuntu have it in libcairo2-dev")
endif()

set(plot_scripts axes channel rebuild energy_map traces plot gestures atom_table order_chart events patterns player main)
list(TRANSFORM plot_scripts REPLACE "(.+)" "report/page/\\1.js")
list(JOIN plot_scripts "+" plot_script)
list(SUBLIST plot_scripts 0 6 drawing_scripts)
list(JOIN drawing_scripts "+" drawing_script)
set(texts
  shared_style=report/web/theme.css
  shared_script=report/web/common.js
  plot_body=report/page/page.html
  plot_style=report/page/page.css
  plot_script=${plot_script}
  live_body=live/web/live.html
  live_style=live/web/live.css
  live_script=${drawing_script}+live/web/live.js
  report_style=batch/web/report.css
  report_script=batch/web/report.js
)
string(REGEX MATCHALL "[a-z_/]+\\.[a-z]+" text_files "${texts}")
list(JOIN texts "," texts)
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DTEXTS=${texts} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp -P report/web/embed.cmake
  DEPENDS ${text_files} report/web/embed.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM
)

# Everything but main, so that Python and the tests call the same code.
add_library(act_app STATIC ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
# These take long to optimise fully. With no optimisation at all, declaring the flags would add 10 ms to every run.
set(barely_optimised commands/bench.cpp commands/command_line.cpp commands/info.cpp)
set_source_files_properties(${barely_optimised} PROPERTIES COMPILE_OPTIONS -Og)
act_add_joined(act_app commands commands/*.cpp measure/*.cpp APART ${barely_optimised})
act_add_joined(act_app batch batch/*.cpp)
act_add_joined(act_app report report/*.cpp live/*.cpp)
act_configure_target(act_app)
target_include_directories(act_app SYSTEM PRIVATE ${ACT_CAIRO_INCLUDE})
target_link_libraries(act_app PUBLIC act::io
  PRIVATE ${ACT_HTTP_LIBRARY} CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(act_app SYSTEM PRIVATE ${ACT_HTTP_INCLUDE})

add_executable(act_cli main.cpp)
act_configure_target(act_cli)
set_target_properties(act_cli PROPERTIES OUTPUT_NAME act)
target_link_libraries(act_cli PRIVATE act_app)

# A GPU's batches are freed by other threads than made them, and glibc's arenas then keep twice the memory in use.
find_library(ACT_ALLOCATOR libtcmalloc_minimal.so.4)
if(ACT_ALLOCATOR AND ACT_CUDA AND NOT ACT_SANITIZE)
  target_link_libraries(act_cli PRIVATE ${ACT_ALLOCATOR})
  target_compile_definitions(act_cli PRIVATE ACT_TCMALLOC)
endif()
