# Settings shared by every target of the project.
function(act_configure_target target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow>)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${ACT_WARNINGS_AS_ERRORS})
endfunction()
