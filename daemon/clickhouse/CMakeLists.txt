add_folder_library(
  PUBLIC hotframe_net hotframe_store
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::strings PkgConfig::xxhash SQLiteCpp
          Threads::Threads)
