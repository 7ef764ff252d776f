# act plot, act batch and act events, as part of act_app.
set(plot_scripts axes channel rebuild energy_map traces plot gestures atom_table order_chart player main)
list(TRANSFORM plot_scripts REPLACE "(.+)" "plot/web/\\1.js")
list(JOIN plot_scripts "+" plot_script)
set(texts
  shared_style=web/theme.css
  shared_script=web/common.js
  plot_body=plot/web/page.html
  plot_style=plot/web/page.css
  plot_script=${plot_script}
  report_style=batch/web/report.css
  report_script=batch/web/report.js
)
string(REGEX MATCHALL "[a-z_/]+\\.[a-z]+" text_files "${texts}")
list(JOIN texts "," texts)
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DTEXTS=${texts} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp -P web/embed.cmake
  DEPENDS ${text_files} web/embed.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM
)

target_sources(act_app PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp
  batch/command.cpp
  batch/folder.cpp
  batch/items.cpp
  batch/record.cpp
  batch/record_file.cpp
  batch/report.cpp
  batch/runner.cpp
  batch/summary.cpp
  events/command.cpp
  events/events.cpp
  plot/canvas.cpp
  plot/colours.cpp
  plot/command.cpp
  plot/energy_map.cpp
  plot/labels.cpp
  plot/page.cpp
  plot/picture.cpp
  plot/plot.cpp
  plot/reread.cpp
  plot/scene.cpp
  plot/tracer.cpp
  web/html.cpp
)
target_link_libraries(act_app PRIVATE ${CMAKE_DL_LIBS})
# A record is a few lines, and optimising the JSON library takes long.
set_source_files_properties(batch/record_file.cpp PROPERTIES COMPILE_OPTIONS -O0)
