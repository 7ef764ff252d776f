find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(act_results STATIC
  ../atomic_file.cpp
  columns.cpp
  csv.cpp
  csv_result.cpp
  hdf5_parts.cpp
  hdf5_result.cpp
  json_cursor.cpp
  json_result.cpp
  metadata.cpp
  result_file.cpp
  signal_file.cpp
)
act_configure_target(act_results)
target_link_libraries(act_results PUBLIC act::act act_data PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
