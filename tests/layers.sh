#!/bin/sh
# Each folder includes only what docs/architecture.md allows it, and OpenCL is called in one.
# shellcheck source=tests/expect.sh
. "${srcdir:?}/tests/expect.sh"
cd "$srcdir" || exit

others() {
    echo "[$(grep -rn --include='*.[ch]' '#include "' "$1" | grep -vE "#include \"($1|$2)")]"
}
while read -r folder allowed; do expect 0 '[]' others "$folder" "$allowed"; done <<END
include nothing
base nothing
jit base|kernels
runtime/device base|jit/plan.h
runtime/graph base|jit|runtime/device/device.h
runtime/ops base|runtime/graph|jit/(split|product).h
runtime/gradient runtime/ops|runtime/graph
runtime/tune base|runtime/graph/plan_cache.h|runtime/device/tuning.h
runtime/io base
mpi nothing
tools nothing
bench tools
examples gpt2_tokens.h
END
expect 1 '' grep -rnE --include='*.[ch]' --exclude-dir=device '\b(cl[A-Z]|CLBlast[A-Z])[A-Za-z]*\(' base jit runtime mpi tools
finish
