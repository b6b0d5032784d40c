#!/bin/sh
# The examples in docs/porting.md, and the names there, in docs/operations.md and in the sweep.
# shellcheck source=tests/expect.sh
. "${srcdir:?}/tests/expect.sh"
# shellcheck disable=SC2016 # the backquotes are Markdown's
{
    sed -n 's/^|[^|]*| `\([^`]*\)` | `\([^`]*\)` |.*/\1|\2/p' "$srcdir/docs/porting.md" >"$scratch/examples"
    sed -n '/Same names:/,/^$/p' "$srcdir/docs/porting.md" | sed 's/.*Same names://' |
        grep -o '`[a-z0-9_]*`' | tr -d '`' >"$scratch/same"
}
./tensorcl --help | sed '1,/^Functions:/d' | xargs -n 1 >"$scratch/functions"
tool=$PWD/tensorcl
reference=$(cd "$srcdir" && pwd)/docs/operations.md
sweep=$(cd "$srcdir" && pwd)/bench/sweep.txt
cd "$scratch" || exit

expect 0 '' "$tool" eval 'k = iota(3, i32); where(k > 0, 3*k - 1, -7), where(k > 0, k - 0.5, -2.5),
    iota((2, 3), f32), cast(k < 2, i64)' -o v.npy -o r.npy -o m.npy -o i.npy

values_of() {
    echo "<$("$tool" eval "$1" v=v.npy r=r.npy m=m.npy i=i.npy | sed '$d' | tr -d ' \n')>"
}
while IFS='|' read -r example result; do
    expect 0 "<$(echo "$result" | tr -d ' ')>" values_of "$example"
done <examples
expect 0 '' test "$(wc -l <examples)" -gt 90

while read -r name; do expect 0 '' grep -qx "$name" functions; done <same
while read -r name; do
    expect 0 '' grep -qw "$name" "$reference"
    expect 0 '' grep -qw "$name" "$sweep"
done <functions
finish
