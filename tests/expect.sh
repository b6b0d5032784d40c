# shellcheck shell=sh
# What the shell tests share: a scratch folder, and checks that are counted.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
checks=0 failures=0

# expect STATUS TEXT COMMAND...: the command exits with that status, and its output holds the text.
expect() {
    wanted_status=$1 wanted_text=$2
    shift 2
    output=$("$@" 2>&1)
    status=$?
    checks=$((checks + 1))
    case $status:$output in
    "$wanted_status":*"$wanted_text"*) return ;;
    esac
    failures=$((failures + 1))
    printf 'FAILED: %s\nwanted status %s and: %s\ngot status %s and: %s\n\n' \
        "$*" "$wanted_status" "$wanted_text" "$status" "$output"
}

finish() {
    echo "Checks: $checks, Failures: $failures"
    [ $failures = 0 ]
}
