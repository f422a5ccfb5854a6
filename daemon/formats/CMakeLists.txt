find_package(ZLIB REQUIRED)

add_folder_library(
  PUBLIC hotframe_profile hotframe_store
  PRIVATE hotframe_text absl::strings nlohmann_json::nlohmann_json ZLIB::ZLIB)
