dnl Builds the extension for phpize and PIE. The rules are in Makefile.frag.

PHP_ARG_ENABLE([hotframe], [whether to build hotframe],
  [AS_HELP_STRING([--enable-hotframe], [Build the hotframe profiler])], [yes])

PHP_REQUIRE_CXX
AC_LANG_PUSH([C++])
hotframe_flags=$CXXFLAGS
CXXFLAGS="$CXXFLAGS -std=gnu++20"

AC_MSG_CHECKING([for C++20])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <source_location>]])], [AC_MSG_RESULT([yes])],
  [AC_MSG_ERROR([hotframe needs a C++20 compiler, such as g++ 12: name it with CXX=])])

CXXFLAGS=$hotframe_flags
AC_LANG_POP([C++])

PHP_ADD_BUILD_DIR([objects])
PHP_MODULES='$(phplibdir)/hotframe.so'
PHP_ADD_MAKEFILE_FRAGMENT([$abs_srcdir/Makefile.frag], [$abs_srcdir], [.])
