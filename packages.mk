# The Debian and Ubuntu packages that each goal needs; `make deps` installs them.

BUILD_PACKAGES += gcc g++ libc6-dev clang llvm llvm-dev libclang-rt-dev
BUILD_PACKAGES += zlib1g-dev libxxhash-dev libjansson-dev
BUILD_PACKAGES += help2man dpkg-dev

TEST_PACKAGES += libcmocka-dev python3-pytest python3-pytest-xdist
TEST_PACKAGES += afl++ python3-yaml nlohmann-json3-dev
TEST_PACKAGES += gnuplot-nox groff-base tmux
TEST_PACKAGES += git lld cmake meson ninja-build autoconf automake libtool binutils-source xz-utils

LINT_PACKAGES += clang-format clang-tidy shellcheck flake8 mypy nlohmann-json3-dev

BENCH_PACKAGES += afl++ lld dpkg-dev autoconf automake libtool pkg-config libssl-dev binutils-source
BENCH_PACKAGES += libstb-dev nlohmann-json3-dev python3-scipy python3-matplotlib time

# The tests run with every LLVM that is installed. Not every distribution has this one.
TEST_PACKAGES += 'clang-19?' 'llvm-19-dev?' 'libclang-rt-19-dev?' 'lld-19?'
