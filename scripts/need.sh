#!/bin/sh
# Installs the system packages that the named jobs lack, or says how to.
set -eu

# Each line: job, Debian package, Homebrew formula (- for none), and a test for its presence.
table() {
    cat <<'END'
build cmake cmake command -v cmake
build g++ - command -v c++
build pkg-config pkgconf command -v pkg-config
build libjansson-dev jansson pkg-config jansson
build libcurl4-openssl-dev curl command -v curl-config
build libssl-dev openssl pkg-config libcrypto
build libmicrohttpd-dev libmicrohttpd pkg-config libmicrohttpd
build libutf8proc-dev utf8proc pkg-config libutf8proc
build libgit2-dev libgit2 pkg-config libgit2
build ca-certificates - test -d /etc/ssl/certs
build python3-pip python python3 -m pip --version
test libcmocka-dev cmocka pkg-config cmocka
test python3-venv python python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))'
peers chromium - command -v chromium
peers chromium-driver - command -v chromedriver
peers graphviz graphviz command -v dot
editors curl curl command -v curl
emulated gcc-aarch64-linux-gnu - command -v aarch64-linux-gnu-gcc
emulated libc6-dev-arm64-cross - test -e /usr/aarch64-linux-gnu/lib/libc.a
emulated qemu-user - command -v qemu-aarch64
emulated libsimde-dev - test -d /usr/include/simde
lint clang-format clang-format command -v clang-format
lint clang-tidy llvm command -v clang-tidy
lint eslint eslint command -v eslint
lint node-typescript typescript command -v tsc
editors chromium - command -v chromium
editors chromium-driver - command -v chromedriver
fuzz clang llvm command -v clang
fuzz libclang-rt-dev - ls "$(clang -print-runtime-dir)"/libclang_rt.fuzzer*
deb dpkg-dev - command -v dpkg-shlibdeps
deb file - command -v file
install openssl - command -v openssl
install qemu-user - command -v qemu-x86_64
END
}

# A function, since macOS's bash 3.2 cannot parse a `case` inside $( ).
list_missing() {
    table | while read -r job debian formula present; do
        case " $* " in *" $job "*) ;; *) continue ;; esac
        eval "$present" </dev/null >/dev/null 2>&1 && continue
        if [ "$(uname)" = Darwin ]; then name=$formula; else name=$debian; fi
        [ "$name" = - ] || printf ' %s' "$name"
    done
}

# Other systems name their packages in other ways, so this names the software.
describe() {
    for name; do
        case $name in
        g++) echo "a C++ compiler" ;;
        libcurl4-*) echo "libcurl, with its headers" ;;
        libssl-dev) echo "OpenSSL, with its headers" ;;
        lib*-dev) echo "${name%-dev}, with its headers" ;;
        python3-*) echo "Python 3, with ${name#python3-}" ;;
        *) echo "$name" ;;
        esac
    done
}

missing=$(list_missing "$@")
[ -n "$missing" ] || exit 0

if [ "$(uname)" = Darwin ]; then
    tool=brew
    command="brew install$missing"
else
    sudo=
    [ "$(id -u)" = 0 ] || sudo='sudo '
    tool=apt-get
    command="${sudo}apt-get update -qq && ${sudo}env DEBIAN_FRONTEND=noninteractive"
    command="$command apt-get install -qq -y --no-install-recommends$missing"
fi
if ! command -v $tool >/dev/null; then
    echo "Install these with your system's package manager, and try again:" >&2
    describe $missing | while read -r line; do echo "    $line" >&2; done
    exit 1
fi
echo "Some system packages are missing. This installs them:" >&2
echo "    $command" >&2
logs=${MIDWORD_LOGS:-${0%/*}/../.deps}
if ! "${0%/*}/logged.sh" "$logs/packages.log" "" sh -c "$command"; then
    echo "Run that, or install the same packages another way, and try again." >&2
    exit 1
fi
