#!/bin/sh
# Installs the editors that the tests drive into the given folder, from conda-forge. Neovim 0.12 is
# the first with inline completion.
set -eu
install() {
    [ ! -e "$1/bin/$2" ] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "This needs micromamba, to install $2." >&2
        exit 1
    fi
    "${0%/*}/logged.sh" "$1.log" "Installing $2" micromamba create -y -p "$1" -c conda-forge "$3"
}
install "$1/neovim" nvim 'nvim>=0.12'
install "$1/code-server" code-server code-server
