add_library(swoole_stand_in MODULE stand_ins/swoole.cc)
target_link_libraries(swoole_stand_in PRIVATE php_headers)
set_target_properties(swoole_stand_in PROPERTIES PREFIX "")

# Debian names the library for its release.
execute_process(COMMAND ${PHP_CONFIG} --prefix OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${PHP_CONFIG} --version OUTPUT_VARIABLE version)
string(REGEX MATCH "^[0-9]+[.][0-9]+" release ${version})
find_library(PHP_EMBED NAMES php${release} php PATHS ${prefix}/lib NO_DEFAULT_PATH)
if(PHP_EMBED)
  add_executable(frankenphp_stand_in stand_ins/frankenphp.cc)
  target_link_libraries(frankenphp_stand_in PRIVATE php_headers ${PHP_EMBED} pthread)
endif()
