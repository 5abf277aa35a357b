# The Debian and Ubuntu packages that each goal needs; `make deps` installs them.
# A name that ends in '?' is skipped where the distribution does not have it.

BUILD_PACKAGES += gcc g++ libc6-dev clang llvm llvm-dev libclang-rt-dev
BUILD_PACKAGES += zlib1g-dev libxxhash-dev libjansson-dev libpcap-dev
BUILD_PACKAGES += help2man dpkg-dev
# afl-sp-report has it lay out graphs.
BUILD_PACKAGES += graphviz

TEST_PACKAGES += libcmocka-dev python3-pytest python3-pytest-xdist
TEST_PACKAGES += afl++ python3-yaml nlohmann-json3-dev
TEST_PACKAGES += libevent-dev libuv1-dev
TEST_PACKAGES += gnuplot-nox groff-base tmux ccache strace unzip cmark-gfm lcov
TEST_PACKAGES += git lld cmake meson ninja-build autoconf automake libtool binutils-source xz-utils
TEST_PACKAGES += qemu-user 'gcc-aarch64-linux-gnu?' 'libc6-dev-arm64-cross?'
# The tests run with every LLVM that is installed.
TEST_PACKAGES += $(foreach v,19 22,'clang-$v?' 'llvm-$v-dev?' 'libclang-rt-$v-dev?' 'lld-$v?')

LINT_PACKAGES += clang-format clang-tidy shellcheck flake8 mypy
# clang-tidy reads the headers that the tests and the harnesses include.
LINT_PACKAGES += libcmocka-dev libstb-dev nlohmann-json3-dev libevent-dev libuv1-dev

BENCH_PACKAGES += afl++ lld dpkg-dev autoconf automake libtool pkg-config libssl-dev binutils-source
BENCH_PACKAGES += bubblewrap cmake libevent-dev libpcre2-dev libcrypt-dev
BENCH_PACKAGES += libstb-dev nlohmann-json3-dev python3-scipy python3-matplotlib time
BENCH_PACKAGES += libsndfile1 libflac-dev libogg-dev libopus-dev libvorbis-dev tcl patch git
