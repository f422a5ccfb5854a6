# Debian can have several releases, and chooses its php and its php-config apart.
execute_process(COMMAND php -n -r "echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION;"
  OUTPUT_VARIABLE usual_release ERROR_QUIET)
find_program(PHP_CONFIG NAMES php-config${usual_release} php-config NAMES_PER_DIR REQUIRED
  DOC "The php-config of the PHP to build the extension for")
foreach(query include-dir extension-dir php-binary)
  execute_process(COMMAND ${PHP_CONFIG} --${query} OUTPUT_VARIABLE php_${query}
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
# The php-config of an unpacked system names its paths as they are inside it.
set(PHP_ROOT "${CMAKE_SYSROOT}" CACHE PATH "The root of the system that has that PHP")
string(PREPEND php_include-dir "${PHP_ROOT}")
set(HOTFRAME_PHP ${php_php-binary} CACHE INTERNAL "The PHP that the tests run")

add_library(php_headers INTERFACE)
target_include_directories(php_headers SYSTEM INTERFACE
  ${php_include-dir} ${php_include-dir}/main ${php_include-dir}/TSRM ${php_include-dir}/Zend)
target_compile_definitions(php_headers INTERFACE ZEND_ENABLE_STATIC_TSRMLS_CACHE=1)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
add_library(hotframe_php MODULE ${sources})
target_link_libraries(hotframe_php PRIVATE hotframe_agent_core php_headers ${CMAKE_DL_LIBS})
set_target_properties(hotframe_php PROPERTIES PREFIX "" OUTPUT_NAME hotframe
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

find_file(MEMCHECK_HEADER valgrind/memcheck.h)
if(MEMCHECK_HEADER AND NOT CMAKE_CROSSCOMPILING)
  target_compile_definitions(hotframe_php PRIVATE HOTFRAME_HAS_MEMCHECK)
endif()

# The extension brings its own C++ runtime and shares none of it with the process.
# nodelete: fork handlers stay registered when Apache unloads PHP.
# lazy: a PHP of another release lacks some functions, and must still load the stand-in.
target_link_options(hotframe_php PRIVATE
  -static-libstdc++ -static-libgcc
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-z,nodelete,-z,lazy)

install(TARGETS hotframe_php LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/hotframe)
install(FILES hotframe.stub.php DESTINATION ${CMAKE_INSTALL_DATADIR}/hotframe)
