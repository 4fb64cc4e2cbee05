#!/bin/sh
# Usage: logged.sh LOG TITLE COMMAND...
# Runs a step with its output in a log. Shows one line with the build's progress, and on failure the
# log's end and path. With no title, it shows nothing unless the step fails.
set -u
log=$1 title=$2
shift 2
mkdir -p "$(dirname "$log")"
output=$(mktemp)
trap 'rm -f "$output" "$output.status"' EXIT
printf '%s' "$title" >&2

# Each tenth of the way, as CMake's makefiles report it.
{ "$@" </dev/null 2>&1; echo $? >"$output.status"; } | tee "$output" | {
    shown=0
    while IFS= read -r line; do
        case $line in \[???%\]*) ;; *) continue ;; esac
        percent=${line%%\%*}
        tenths=$((${percent#?} / 10))
        [ "$tenths" -gt "$shown" ] && [ -n "$title" ] && shown=$tenths && printf ' %s0%%' "$shown" >&2
    done
}
[ -z "$title" ] || echo >&2
{ echo "== $*"; cat "$output"; } >>"$log"
status=$(cat "$output.status")
[ "$status" = 0 ] && exit 0
tail -n 30 "$output" >&2
echo "That failed. The whole log is $log" >&2
exit "$status"
