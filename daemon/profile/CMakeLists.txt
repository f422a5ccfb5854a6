add_folder_library(PUBLIC absl::hash Boost::headers)
