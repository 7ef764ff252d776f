option(ACT_MLX "Build the mlx back end if MLX is found" ON)

if(ACT_MLX)
  # MLX's Python package carries its C++ library.
  set(python_mlx "")
  if(Python_EXECUTABLE)
    execute_process(COMMAND ${Python_EXECUTABLE} -m mlx --cmake-dir
      OUTPUT_VARIABLE python_mlx OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  find_package(MLX CONFIG QUIET HINTS ${python_mlx})
endif()
if(NOT ACT_MLX OR NOT MLX_FOUND)
  target_sources(act PRIVATE no_mlx.cpp)
  return()
endif()

add_library(act_mlx MODULE module.cpp)
act_configure_target(act_mlx)
target_include_directories(act_mlx PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
set_target_properties(act_mlx PROPERTIES
  PREFIX ""
  OUTPUT_NAME act-mlx-${PROJECT_VERSION}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/act
  INSTALL_RPATH_USE_LINK_PATH ON
  INSTALL_RPATH ${MLX_LIBRARY_DIRS})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # MLX's Linux package brings the reference BLAS. Linked ahead of it, OpenBLAS takes its products.
  target_link_libraries(act_mlx PRIVATE -Wl,--push-state,--no-as-needed ${ACT_OPENBLAS_LIBRARY} -Wl,--pop-state)
endif()
target_link_libraries(act_mlx PRIVATE mlx)

target_sources(act PRIVATE mlx_backend.cpp)
add_dependencies(act act_mlx)
set_source_files_properties(mlx_backend.cpp TARGET_DIRECTORY act PROPERTIES
  COMPILE_DEFINITIONS ACT_MLX_MODULE_NAME="act-mlx-${PROJECT_VERSION}${CMAKE_SHARED_MODULE_SUFFIX}")
