find_package(fmt REQUIRED)
find_path(ACT_ZIP_INCLUDE zip.h REQUIRED)
find_library(ACT_ZIP_LIBRARY zip REQUIRED)

add_library(act_dictionaries STATIC dictionary_file.cpp hdf5_dictionary.cpp matrix_market.cpp numpy_atoms.cpp)
act_configure_target(act_dictionaries)
target_include_directories(act_dictionaries SYSTEM PRIVATE ${ACT_ZIP_INCLUDE})
target_link_libraries(act_dictionaries PUBLIC act::act PRIVATE act_data act_results fmt::fmt ${ACT_ZIP_LIBRARY})
