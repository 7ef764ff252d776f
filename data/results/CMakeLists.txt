find_package(fmt REQUIRED)

add_library(act_results STATIC
  ../atomic_file.cpp
  csv.cpp
)
act_configure_target(act_results)
target_link_libraries(act_results PUBLIC act::act PRIVATE fmt::fmt)
