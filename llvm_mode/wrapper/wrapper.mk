# The compiler wrapper, under all of its names, and the files that it adds to a build.
# Those that hold code for the target are in sp_runtime/build.mk.

COMPILER_ALIASES := afl-cc afl-c++ afl-clang afl-clang++ afl-clang-fast afl-clang-fast++ \
                    afl-clang-lto afl-clang-lto++ afl-gcc afl-g++ afl-gcc-fast afl-g++-fast
WRAPPER_FILES := build/lib/afl-sp.h build/lib/afl-sp-exports.txt
WRAPPER_SOURCES := afl-sp-cc.c $(wildcard llvm_mode/wrapper/*.c) \
                   $(addprefix sp_base/,alloc.c fail.c files.c text_file.c)

PROGRAMS += afl-sp-cc afl-sp-c++ $(COMPILER_ALIASES)
SUPPORT_FILES += $(WRAPPER_FILES)

afl-sp-cc: $(WRAPPER_SOURCES:%.c=build/%.o) $(LINK_MODE) | $(WRAPPER_FILES)
	$(link_program)

afl-sp-c++ $(COMPILER_ALIASES): | afl-sp-cc
	ln -sf afl-sp-cc $@

build/llvm_mode/wrapper/target.o: SP_CFLAGS += -DHOST_TRIPLE='"$(shell $(CC) -dumpmachine)"'

$(WRAPPER_FILES): build/lib/%: llvm_mode/wrapper/%
	install -D -m 644 $< $@
