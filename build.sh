#!/usr/bin/env bash
# Builds, tests and measures hotframe. On Debian and Ubuntu it first installs the packages that are missing.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
  cat <<'END'
usage: ./build.sh [COMMAND]

  (none)         build hotframe and hotframed in build/bin, and the libraries in build/lib
  demo           build, profile a real PHP library and print its hot frames
  test           build and run the everyday tests
  test all       also the extra tests, which need a JDK, Go, Chromium, Firefox, Valgrind,
                 databases, PHP frameworks and Debian's packaging tools
  test extra     only those
  test-versions [quick]
                 run the agent's tests on Debian 13's PHP 8.4, and on 8.1 and 8.5 from conda-forge
                 (needs micromamba); quick leaves out the four slowest files
  test-platforms [zts|calls-8.4|musl|arm64|gvisor|chroot|jit]...
                 run tests on the slower platforms; docs/running/platforms.md says what each needs
  sanitize [quick|address|thread]
                 run the tests under the sanitizers
  fuzz [SECONDS [TARGET...]]
                 fuzz each parser, for ten minutes by default
  lint           run clang-format, clang-tidy, ESLint and tsc
  soak [--help]  serve MediaWiki for half an hour while workers and daemons are disturbed
  package        build Debian packages, RPMs and a tarball in build/packages
  bench [NAME]   run the benchmarks in tests/bench, or one of them

CMAKE_ARGS is passed to cmake. For example:
  -DPHP_CONFIG=/opt/php/bin/php-config   build the extension for that PHP
  -DHOTFRAME_WEB=OFF                     leave out the web page, and need no Node
  -DCMAKE_UNITY_BUILD=OFF                compile each file alone, for quicker small changes
END
}

# The packages for the PHP that is installed, or else for the system's usual one. A PHP from
# elsewhere has its own headers and extensions.
php_packages() {
  local php=php binary
  if binary=$(command -v php); then
    dpkg-query -S "$(realpath "$binary")" &>/dev/null || return 0
    php=php$(php -n -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;')
  fi
  echo "${@/PHP/$php}"
}

# Of "a|b" the first that the system has is installed, and "a|" may be missing.
build_packages=(
  g++ make cmake ninja-build ccache pkg-config $(php_packages PHP-cli PHP-dev) libprotozero-dev
  libxxhash-dev libspdlog-dev libfmt-dev libprotobuf-dev protobuf-compiler libcli11-dev
  libsqlite3-dev libsqlitecpp-dev libzstd-dev libre2-dev libabsl-dev nlohmann-json3-dev
  libdw-dev libelf-dev libiberty-dev libtomlplusplus-dev libssl-dev libsystemd-dev zlib1g-dev
  libncurses-dev libcurl4-openssl-dev 'libboost-url-dev|libboost-url1.83-dev|libboost-url1.81-dev'
)
# Installing Debian's Node would replace one from elsewhere.
command -v npm >/dev/null || [[ ${CMAKE_ARGS:-} == *HOTFRAME_WEB=OFF* ]] ||
  build_packages+=(nodejs npm)
demo_packages=(php-league-commonmark $(php_packages PHP-mbstring))
packaging_packages=(rpm debhelper dh-php)
wiki_packages=($(php_packages PHP-intl PHP-sqlite3 PHP-xml))
sanitizer_packages=(clang libclang-rt-dev llvm)
test_packages=(
  "${demo_packages[@]}" libgtest-dev libgmock-dev librapidcheck-dev libipt-dev python3-pytest
  python3-protobuf python3-seccomp python3-jsonschema php-parser php-twig
  'php-symfony-polyfill-mbstring|' $(php_packages PHP-sqlite3 PHP-fpm libapache2-mod-PHP)
  apache2-bin util-linux procps strace 'linux-perf|linux-tools-generic' libc6-dbg tmux zsh fish
  groff-base systemd openssl iproute2 nftables time valgrind
)
# tests/e2e/harness/suites.py names their programs, and keeps the everyday tests from running them.
# These are Debian 12's names.
extra_test_packages=(
  "${packaging_packages[@]}" lintian man-db python3-yaml openjdk-17-jdk-headless golang-1.19-go
  libjavascriptcoregtk-4.0-bin chromium firefox-esr clickhouse-common
  $(php_packages PHP-mysql PHP-pgsql PHP-curl PHP-redis PHP-memcached PHP-soap libPHP-embed)
  mariadb-server-core redis-tools libevent-2.1-7 libsasl2-2 php-doctrine-dbal php-predis
  php-guzzlehttp-guzzle php-laravel-framework php-slim php-symfony-messenger
)

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

is_offered() {
  [[ $(LC_ALL=C apt-cache policy "$1") == *Candidate:\ [0-9]* ]]
}

# first_that TEST 'a|b'
first_that() {
  local package
  for package in ${2//|/ }; do
    "$1" "$package" && echo "$package" && return
  done
}

install() {
  command -v dpkg-query >/dev/null || return 0
  local choice missing=() packages=() sudo=()
  for choice in "$@"; do
    first_that is_installed "$choice" >/dev/null || missing+=("$choice")
  done
  printf '%s\n' "${missing[@]}" | grep -q '[^|]$' || return 0
  ((EUID == 0)) || sudo=(sudo)
  local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  "${apt[@]}" update >&2
  for choice in "${missing[@]}"; do
    [[ $choice != *'|'* ]] || choice=$(first_that is_offered "$choice" || echo "${choice##*|}")
    packages+=($choice)
  done
  echo "Installing ${packages[*]}" >&2
  "${apt[@]}" install -y --no-install-recommends "${packages[@]}" >&2 || explain_needs
}

explain_needs() {
  cat >&2 <<'END'
build.sh: something that the build needs is missing, as the lines above say. This script installs
it all on Debian 12 and 13 and on Ubuntu 24.04. Elsewhere, install these with their headers:
  for the extension   CMake 3.25, Ninja, a C++20 compiler, PHP 8.1 to 8.5
  for the daemon      pkg-config, Boost 1.81 with Boost.URL, Abseil, CLI11, fmt, spdlog, Protobuf,
                      nlohmann-json, SQLite, SQLiteCpp, RE2, zstd, zlib, elfutils, libiberty, toml++,
                      OpenSSL, libsystemd, ncurses, libcurl, protozero, xxHash, and Node with npm
CMAKE_ARGS=-DHOTFRAME_DAEMON=OFF builds only the extension.
END
  exit 1
}

# [targets=NAMES] build FOLDER [CMAKE ARGUMENT...]
build() {
  local extra
  read -ra extra <<<"${CMAKE_ARGS:-}"
  cmake -S . -B "$1" -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=20 "${extra[@]}" "${@:2}" >&2 || explain_needs
  cmake --build "$1" --parallel "$(nproc)" --target ${targets:-all} >&2
}

build_product() {
  install "${build_packages[@]}" "$@"
  build build -DHOTFRAME_TESTS=OFF
}

build_with_tests() {
  install "${build_packages[@]}" "${test_packages[@]}" "$@"
  build build -DHOTFRAME_TESTS=ON
}

# unpack PATH PACKAGE...
# Into build/tools, unless PATH is there or its program is installed.
unpack() {
  [[ -e build/tools/$1 ]] || command -v "${1##*bin/}" >/dev/null ||
    ! command -v apt-get >/dev/null || (
    mkdir -p build/tools && cd build/tools
    for package in "${@:2}"; do
      apt-get -q download "$package" >&2 && dpkg-deb -x "$package"_*.deb .
    done
  )
}

# npm_install FOLDER
npm_install() {
  # "npm ci" would insist that a lock lists the binaries of every platform.
  [[ $1/node_modules -nt $1/package-lock.json ]] ||
    npm install --no-save --ignore-scripts --no-audit --no-fund --loglevel=error --prefix "$1" >&2
}

fetch_everyday_tools() {
  npm_install tests/e2e/formats
}

fetch_extra_tools() {
  install "${extra_test_packages[@]}"
  fetch_everyday_tools
  npm_install tests/e2e/clickhouse
  # Installing these would start their servers.
  PATH=$PATH:$PWD/build/tools/usr/bin:$PWD/build/tools/usr/sbin
  unpack usr/bin/promtool prometheus
  unpack usr/sbin/clickhouse-server clickhouse-server
  unpack usr/bin/memcached memcached
  unpack usr/lib/postgresql/15/bin/initdb postgresql-15
  # And these would bring a web server.
  unpack usr/share/wordpress wordpress
  # Debian has none.
  [[ -e build/tools/conda ]] || ! command -v micromamba >/dev/null ||
    micromamba create -q -y -p "$PWD/build/tools/conda" --override-channels -c conda-forge \
      actionlint >&2
  fetch_mediawiki
}

fetch_mediawiki() {
  install "${wiki_packages[@]}"
  unpack usr/share/mediawiki mediawiki mediawiki-classes
}

# The PHP that the extension in build/ is for.
built_for() {
  sed -n 's/^HOTFRAME_PHP:INTERNAL=//p' build/CMakeCache.txt
}

# run_script FILE [ARGUMENT...]
run_script() {
  HOTFRAME_BUILD=$PWD/build HOTFRAME_PHP=$(built_for) PYTHONPATH=tests/e2e /usr/bin/python3 "$@"
}

demo() {
  build_product "${demo_packages[@]}"
  echo "Profiling CommonMark as it converts Markdown for three seconds" >&2
  PERF_ROOT=/usr/share/php build/bin/hotframe record -o build/demo.hotframe -- \
    "$(built_for)" tests/workloads/run_library.php commonmark 3 >/dev/null
  build/bin/hotframe top -i build/demo.hotframe
}

# run_tests everyday|extra|all
run_tests() {
  [[ $1 =~ ^(everyday|extra|all)$ ]] ||
    { echo "build.sh: there is no suite \"$1\": choose everyday, extra or all" >&2; exit 2; }
  local reports=$PWD/build/test-reports only=() status=0
  # Before the build, which makes some tests' programs only if their libraries are there.
  [[ $1 == everyday ]] || install "${build_packages[@]}" "${extra_test_packages[@]}"
  build_with_tests
  if [[ $1 == everyday ]]; then fetch_everyday_tools; else fetch_extra_tools; fi
  [[ $1 != extra ]] || only=(--tests-regex '^e2e/')
  rm -rf "$reports"
  mkdir "$reports"
  HOTFRAME_SUITE=${1/all/} ctest --test-dir build --output-on-failure --no-tests=error \
    --parallel 2 --output-junit "$reports/ctest.xml" "${only[@]}" || status=$?
  /usr/bin/python3 tests/summary.py "$reports"
  return "$status"
}

# test_elsewhere PLATFORM...
test_elsewhere() {
  local packages=(mmdebstrap patchelf)
  [[ $* != *chroot* ]] || packages+=("${packaging_packages[@]}")
  [[ $* != *arm64* ]] || packages+=(g++-aarch64-linux-gnu qemu-user-static)
  targets="hotframe hotframed hotframe_manuals hotframe_php jit jit_static" \
    build_with_tests "${packages[@]}"
  [[ $* != *zts* && $* != *calls* ]] || fetch_extra_tools
  LIBRARY_PACKAGES=$(printf '%s\n' "${build_packages[@]##*|}" | grep -E '^(lib|zlib|nlohmann)') \
    tests/platforms/run "$@"
}

sanitize() {
  build_with_tests "${sanitizer_packages[@]}"
  [[ ${1:-} == quick ]] || fetch_extra_tools
  tests/sanitize/run "$@"
}

fuzz() {
  install "${build_packages[@]}" "${test_packages[@]}" "${sanitizer_packages[@]}"
  tests/fuzz/run "$@"
}

soak() {
  build_with_tests
  fetch_mediawiki
  run_script tests/soak/soak.py "$@"
}

lint() {
  build_with_tests clang-format clang-tidy
  find agent daemon proto tests -name node_modules -prune -o \( -name '*.h' -o -name '*.cc' \) \
    -print0 | xargs -0 clang-format --dry-run --Werror
  npm run --silent --prefix daemon/web lint
  # Most of its time goes to system headers, so it too takes many files at once.
  run-clang-tidy -quiet -p build -j "$(nproc)" -extra-arg=-Wno-ignored-optimization-argument \
    -extra-arg=-Wno-unknown-warning-option -extra-arg=-Wno-unknown-attributes \
    "^$PWD/(agent|daemon|proto|tests)/" "^$PWD/build/.*/Unity/"
}

package() {
  build_product "${packaging_packages[@]}"
  systemd/debian/make-packages build build/packages
  systemd/portable/make-packages build build/packages
}

bench() {
  build_with_tests php-excimer
  fetch_extra_tools
  local name
  for name in ${1:-$(basename -s .py tests/bench/*.py | grep -vx figures)}; do
    run_script "tests/bench/$name.py" "${@:2}"
  done
}

case ${1:-} in
  "") build_product ;;
  demo) demo ;;
  test) run_tests "${2:-everyday}" ;;
  test-versions) HOTFRAME_PACE=${2:-} test_elsewhere php-8.1 php-8.4 php-8.5 ;;
  test-platforms) shift && test_elsewhere ${*:-zts calls-8.4 musl arm64 gvisor chroot jit} ;;
  sanitize) sanitize "${@:2}" ;;
  fuzz) fuzz "${@:2}" ;;
  soak) soak "${@:2}" ;;
  lint) lint ;;
  package) package ;;
  bench) bench "${@:2}" ;;
  -h | --help | help) usage ;;
  *) usage >&2 && exit 2 ;;
esac
