#!/bin/sh
# Prints the path of a Neovim of 0.12 or later, the first with inline completion. If the system has
# none, one is installed from conda-forge into the given folder.
set -eu
for program in nvim "$1/bin/nvim"; do
    if "$program" --clean --headless -c 'if has("nvim-0.12") | quit | else | cquit | endif' 2>/dev/null; then
        command -v "$program"
        exit
    fi
done
if ! command -v micromamba >/dev/null; then
    echo "This needs Neovim 0.12 or later on the PATH, or micromamba to install one." >&2
    exit 1
fi
"${0%/*}/logged.sh" "$1.log" "Installing Neovim" micromamba create -y -p "$1" -c conda-forge 'nvim>=0.12'
echo "$1/bin/nvim"
