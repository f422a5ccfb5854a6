add_folder_library(
  PUBLIC hotframe_symbols
  PRIVATE absl::strings hotframe_ingest nlohmann_json::nlohmann_json
    PkgConfig::re2)
