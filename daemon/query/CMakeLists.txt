add_folder_library(
  PUBLIC hotframe_store hotframe_symbols hotframe_text
  PRIVATE hotframe_formats hotframe_os absl::strings Boost::headers
    nlohmann_json::nlohmann_json)

# The files that define toJson are compiled apart from those that only call it.
file(GLOB_RECURSE answers CONFIGURE_DEPENDS *answer.cc *answers.cc)
set_source_files_properties(${answers} PROPERTIES HOTFRAME_UNITY_KIND answers)
