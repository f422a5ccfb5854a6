find_package(OpenSSL REQUIRED)
# It must be built with OpenSSL, whose store of authorities the client hands to it.
find_package(CURL 7.87 REQUIRED)
# Debian names the shared library for each release of Boost, so packages would be tied to one.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)

add_folder_library(
  PUBLIC hotframe_os hotframe_text
  PRIVATE absl::strings Boost::headers Boost::url CURL::libcurl OpenSSL::SSL Threads::Threads)
