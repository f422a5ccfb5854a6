add_folder_library(PRIVATE absl::strings hotframe_text spdlog::spdlog)
