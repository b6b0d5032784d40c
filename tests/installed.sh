#!/bin/sh
# Run by `make installcheck`: programs built against the installed library, as a user builds them.
# shellcheck disable=SC2046,SC2086 # compilers and flags are lists of words
# shellcheck source=tests/expect.sh
. "${srcdir:?}/tests/expect.sh"
export PKG_CONFIG_PATH="${pkgconfigdir:?}${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
libdir=$(pkg-config --variable=libdir tensorcl)
export LD_LIBRARY_PATH="$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
strict='-Wall -Wextra -pedantic -Werror'

first_program() {
    compiler=$1
    shift
    expect 0 '' $compiler $strict "$srcdir/examples/first_program.c" -x none "$@" -o "$scratch/first"
    expect 0 '-1.5 7 -0.5 13
matmul: the shapes [2, 3] and [2, 3]' "$scratch/first"
    rm -f "$scratch/first"
}

foreign_symbols() {
    nm "$@" --defined-only | awk 'NF == 3 && $3 !~ /^tni?_/' | wc -l | sed 's/.*/(&)/'
}

first_program "$CC -std=c11" $(pkg-config --cflags --libs tensorcl)
first_program "$CXX -std=c++11 -x c++" $(pkg-config --cflags --libs tensorcl)
first_program "$CC" $(pkg-config --static --cflags --libs tensorcl | sed 's/-ltensorcl/-l:libtensorcl.a/')

expect 0 '(0)' foreign_symbols -D "$libdir/libtensorcl.so"
expect 0 '(0)' foreign_symbols -g "$libdir/libtensorcl.a"
expect 1 '' sh -c "nm -D '$libdir/libtensorcl.so' | grep tni_"

expect 0 '' $CC $strict "$srcdir/tests/unload.c" $(pkg-config --cflags tensorcl) -pthread -ldl -o "$scratch/unload"
expect 0 '' "$scratch/unload" "$libdir/libtensorcl.so"
finish
