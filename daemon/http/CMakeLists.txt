add_folder_library(
  PUBLIC hotframe_fleet hotframe_ingest hotframe_net hotframe_query
  PRIVATE hotframe_web absl::strings)
