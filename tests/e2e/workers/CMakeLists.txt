foreach(extension swoole event_loops)
  add_library(${extension}_stand_in MODULE stand_ins/${extension}.cc)
  target_link_libraries(${extension}_stand_in PRIVATE php_headers)
  set_target_properties(${extension}_stand_in PROPERTIES PREFIX "")
endforeach()

# Debian names the library for its release.
execute_process(COMMAND ${PHP_CONFIG} --prefix OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${PHP_CONFIG} --version OUTPUT_VARIABLE version)
string(REGEX MATCH "^[0-9]+[.][0-9]+" release ${version})
find_library(PHP_EMBED NAMES php${release} php PATHS ${prefix}/lib NO_DEFAULT_PATH)
if(PHP_EMBED)
  add_executable(frankenphp_stand_in stand_ins/frankenphp.cc)
  target_link_libraries(frankenphp_stand_in PRIVATE php_headers ${PHP_EMBED} pthread)
  # The builds for other platforms share their bin folder.
  set_target_properties(frankenphp_stand_in PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
endif()
