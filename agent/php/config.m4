dnl Builds the extension for phpize and PIE. The rules are in Makefile.frag.

PHP_ARG_ENABLE([hotframe], [whether to build hotframe],
  [AS_HELP_STRING([--enable-hotframe], [Build the hotframe profiler])], [yes])

PHP_REQUIRE_CXX
AC_LANG_PUSH([C++])
hotframe_flags=$CXXFLAGS
CXXFLAGS="$CXXFLAGS -std=gnu++20"

AC_DEFUN([HOTFRAME_REQUIRE], [
  AC_MSG_CHECKING([for $1])
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <$1>]])], [AC_MSG_RESULT([yes])],
    [AC_MSG_ERROR([hotframe needs $2])])
])
HOTFRAME_REQUIRE([source_location], [a C++20 compiler, such as g++ 12: name it with CXX=])
HOTFRAME_REQUIRE([protozero/pbf_builder.hpp],
  [protozero's headers: install libprotozero-dev, protozero-devel or protozero-dev])
HOTFRAME_REQUIRE([xxhash.h], [xxHash's header: install libxxhash-dev, xxhash-devel or xxhash-dev])

CXXFLAGS=$hotframe_flags
AC_LANG_POP([C++])

PHP_ADD_BUILD_DIR([objects])
PHP_MODULES='$(phplibdir)/hotframe.so'
PHP_ADD_MAKEFILE_FRAGMENT([$abs_srcdir/Makefile.frag], [$abs_srcdir], [.])
