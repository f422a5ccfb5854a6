pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
find_package(tomlplusplus REQUIRED)

add_folder_library(
  PUBLIC hotframe_clickhouse hotframe_http hotframe_options
  PRIVATE hotframe_framing hotframe_native absl::strings PkgConfig::re2 PkgConfig::systemd
          tomlplusplus::tomlplusplus)
install(FILES hotframed.toml DESTINATION ${CMAKE_INSTALL_DATADIR}/hotframe)
