# The compiler wrapper, under all of its names, and the files that it adds to a build.

COMPILER_ALIASES := afl-cc afl-c++ afl-clang afl-clang++ afl-clang-fast afl-clang-fast++ \
                    afl-clang-lto afl-clang-lto++ afl-gcc afl-g++ afl-gcc-fast afl-g++-fast
WRAPPER_FILES := build/lib/afl-sp.h build/lib/libafl-sp-ijon.a build/lib/afl-sp-rt.o
WRAPPER_SOURCES := afl-sp-cc.c $(wildcard llvm_mode/wrapper/*.c) \
                   $(addprefix sp_base/,alloc.c fail.c files.c text_file.c)

PROGRAMS += afl-sp-cc afl-sp-c++ $(COMPILER_ALIASES)
SUPPORT_FILES += $(WRAPPER_FILES)

afl-sp-cc: $(WRAPPER_SOURCES:%.c=build/%.o) | $(WRAPPER_FILES)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

afl-sp-c++ $(COMPILER_ALIASES): | afl-sp-cc
	ln -sf afl-sp-cc $@

build/lib/afl-sp.h: llvm_mode/wrapper/afl-sp.h
	install -D -m 644 $< $@

# The private copy of IJON's functions that each shared library gets. It goes into the
# user's links, so the flags that afl-sp itself is built with do not apply.
build/llvm_mode/wrapper/ijon.o: sp_runtime/ijon.c
	@mkdir -p $(@D)
	$(CC) $(SP_CFLAGS) -O2 -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

build/lib/libafl-sp-ijon.a: build/llvm_mode/wrapper/ijon.o
	@mkdir -p $(@D)
	$(AR) rcs $@ $^

# Programs get the runtime as one object: -Wl,--exclude-libs,ALL would hide an archive's
# symbols from the libraries that need them.
build/lib/afl-sp-rt.o: build/runtime/core.o
	install -D -m 644 $< $@

# `make` builds the plugin for one LLVM. This builds it for each supported one whose headers
# are installed; the wrapper then picks the one that fits the clang that it runs.
.PHONY: plugins
test: plugins
plugins: all
	for major in 14 15 16 17 18 19; do \
	    test -f "$$(llvm-config-$$major --includedir 2>/dev/null)/llvm/Pass.h" || continue; \
	    $(MAKE) LLVM_CONFIG=llvm-config-$$major build/lib/afl-sp-llvm$$major.so || exit; \
	done
