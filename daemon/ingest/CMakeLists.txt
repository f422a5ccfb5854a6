add_folder_library(
  PUBLIC hotframe_os hotframe_profile hotframe_store hotframe_symbols
  PRIVATE hotframe_text hotframe_wire Boost::headers PkgConfig::xxhash Threads::Threads)

# Speeds from different builds are compared, so this file is compiled alike in all of them.
set_source_files_properties(speed/fixed_work.cc PROPERTIES
  COMPILE_OPTIONS "-O2;-fno-unroll-loops;-fno-sanitize=all")
