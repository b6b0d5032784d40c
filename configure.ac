AC_PREREQ([2.69])
AC_INIT([libtensorcl], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([include/tensorcl/tensorcl.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT
AC_C_BIGENDIAN([AC_MSG_ERROR([a little-endian host is needed])], [:])
AC_CHECK_TYPE([__int128], [], [AC_MSG_ERROR([a 64-bit host is needed])])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing; install the package pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing; install the package pkg-config])])
PKG_INSTALLDIR

dnl NEED(PREFIX, pkg-config module, Debian package)
AC_DEFUN([NEED], [PKG_CHECK_MODULES([$1], [$2], [],
    [AC_MSG_ERROR([$2 is missing; on Debian and Ubuntu, install the package $3])])])
NEED([OPENCL], [OpenCL], [ocl-icd-opencl-dev])
NEED([CLBLAST], [clblast], [libclblast-dev])
NEED([XXHASH], [libxxhash], [libxxhash-dev])
NEED([JANSSON], [jansson], [libjansson-dev])

NEED([ZLIB], [zlib], [zlib1g-dev])
AC_CHECK_HEADER([dlpack/dlpack.h], [],
    [AC_MSG_ERROR([dlpack.h is missing; on Debian and Ubuntu, install the package libdlpack-dev])])

AC_ARG_WITH([mpi], [AS_HELP_STRING([--with-mpi@<:@=MODULE@:>@],
    [build libtensorcl-mpi too, with that pkg-config module (default: ompi-c)])], [], [with_mpi=no])
AS_IF([test "$with_mpi" = yes], [with_mpi=ompi-c])
AS_IF([test "$with_mpi" != no], [NEED([MPI], [$with_mpi], [libopenmpi-dev])])
AC_SUBST([MPI_MODULE], [$with_mpi])
AM_CONDITIONAL([MPI_ENABLED], [test "$with_mpi" != no])

AC_ARG_ENABLE([tests], [AS_HELP_STRING([--disable-tests], [build without Check and the tests])])
AS_IF([test "$enable_tests" != no], [NEED([CHECK], [check], [check])])
AM_CONDITIONAL([TESTS_ENABLED], [test "$enable_tests" != no])

AC_CONFIG_FILES([Makefile tensorcl.pc tensorcl-mpi.pc])
AC_OUTPUT
