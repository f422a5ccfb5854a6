add_folder_library(
  PUBLIC hotframe_formats hotframe_net hotframe_store
  PRIVATE hotframe_query nlohmann_json::nlohmann_json Threads::Threads)
