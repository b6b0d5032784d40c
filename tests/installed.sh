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

# blocks LANGUAGE FILE...: the fenced code of that language, with a comment after each piece of C.
blocks() {
    language=$1
    shift
    awk -v language="$language" '
        inside && $0 == "```" { inside = 0; if (language == "c") print "// end" }
        inside
        $0 == "```" language { inside = 1 }' "$@"
}

foreign_symbols() {
    nm "$@" --defined-only | awk 'NF == 3 && $3 !~ /^tni?_/' | wc -l | sed 's/.*/(&)/'
}

first_program "$CC -std=c11" $(pkg-config --cflags --libs tensorcl)
first_program "$CXX -std=c++11 -x c++" $(pkg-config --cflags --libs tensorcl)
first_program "$CC" $(pkg-config --static --cflags --libs tensorcl | sed 's/-ltensorcl/-l:libtensorcl.a/')

cat >"$scratch/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.13)
project(first C)
$(blocks cmake "$srcdir/docs/install.md")
END
cp "$srcdir/examples/first_program.c" "$scratch/main.c"
expect 0 '' cmake -S "$scratch" -B "$scratch/cmake"
expect 0 '' cmake --build "$scratch/cmake"
expect 0 '-1.5 7 -0.5 13' "$scratch/cmake/app"

# Each piece of C in the docs is a program, or the body of one. It has to run without an error.
blocks c "$srcdir/README.md" "$srcdir"/docs/*.md | awk -v to="$scratch/doc" '{ print > (to (count + 0) ".txt") } /^\/\/ end$/ { count++ }'
for piece in "$scratch"/doc*.txt; do
    if grep -q 'int main' "$piece"; then cp "$piece" "$piece.c"; else
        printf '#include <stdio.h>\n#include <tensorcl/tensorcl.h>\nint main(void) {\n%s\nreturn *tn_last_error() && puts(tn_last_error()); }\n' \
            "$(cat "$piece")" >"$piece.c"
    fi
    expect 0 '' $CC $strict "$piece.c" $(pkg-config --cflags --libs tensorcl) -o "$piece.run"
    expect 0 '' env -C "$scratch" "$piece.run"
done

expect 0 '(0)' foreign_symbols -D "$libdir/libtensorcl.so"
expect 0 '(0)' foreign_symbols -g "$libdir/libtensorcl.a"
expect 1 '' sh -c "nm -D '$libdir/libtensorcl.so' | grep tni_"

expect 0 '' $CC $strict "$srcdir/tests/unload.c" $(pkg-config --cflags tensorcl) -pthread -ldl -o "$scratch/unload"
expect 0 '' "$scratch/unload" "$libdir/libtensorcl.so"
finish
