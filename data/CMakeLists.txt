find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SndFile REQUIRED IMPORTED_TARGET GLOBAL sndfile)

add_library(act_data STATIC
  hdf5.cpp
  overview.cpp
  select_channels.cpp
  source.cpp
  text.cpp
  readers/array.cpp
  readers/audio.cpp
  readers/detect.cpp
  readers/edf.cpp
  readers/edf_header.cpp
  readers/hdf5_contents.cpp
  readers/hdf5_rate.cpp
  readers/hdf5_signal.cpp
  readers/input.cpp
  readers/names.cpp
  readers/npy.cpp
  readers/npy_header.cpp
  readers/raw.cpp
  readers/reader.cpp
  readers/sample_type.cpp
  readers/watch.cpp
  readers/wav_header.cpp
  readers/text/cadence.cpp
  readers/text/cells.cpp
  readers/text/clock.cpp
  readers/text/devices.cpp
  readers/text/dialect.cpp
  readers/text/head.cpp
  readers/text/header.cpp
  readers/text/lines.cpp
  readers/text/pass.cpp
  readers/text/preamble.cpp
  readers/text/roles.cpp
  readers/text/rows.cpp
  readers/text/shape.cpp
  readers/text/stamps.cpp
  readers/text/table.cpp
  readers/text/timeline.cpp
  readers/text/transposed.cpp
)
act_configure_target(act_data)
target_include_directories(act_data SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS})
target_link_libraries(act_data PUBLIC act::act ${HDF5_C_LIBRARIES} PkgConfig::SndFile PRIVATE FastFloat::fast_float fmt::fmt)
