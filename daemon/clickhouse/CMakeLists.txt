add_folder_library(
  PUBLIC hotframe_net hotframe_store
  PRIVATE absl::strings PkgConfig::xxhash SQLiteCpp
          Threads::Threads)
