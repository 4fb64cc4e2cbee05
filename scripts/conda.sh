#!/bin/sh
# Usage: conda.sh FOLDER PACKAGE...
# Installs packages from conda-forge into a folder of their own, unless it has these already.
set -eu
folder=$1
shift
[ "$(cat "$folder/ready" 2>/dev/null)" != "$*" ] || exit 0
if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba, to install ${folder##*/} from conda-forge." >&2
    exit 1
fi
# The downloads stay beside it, since only they hold the packages' licences.
CONDA_PKGS_DIRS=${folder%/*}/conda-packages "${0%/*}/logged.sh" "$folder.log" "Installing ${folder##*/}" \
    micromamba create -y -p "$folder" --override-channels -c conda-forge "$@"
echo "$*" >"$folder/ready"
