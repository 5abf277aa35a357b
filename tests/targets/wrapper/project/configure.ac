AC_INIT([count], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_PROG_CXX
LT_INIT([disable-static])
AC_CHECK_FUNC([no_such_function], [AC_MSG_ERROR([a probe gave the wrong answer])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
