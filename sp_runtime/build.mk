# What is linked into targets. `make` builds it for this machine, and
# `make runtime TARGET=aarch64-linux-gnu` for another, under names that carry the triple.

# The runtime goes into other people's programs, so it ignores CFLAGS, which may ask
# for a sanitizer or LTO. Without -fno-builtin the hooks' loops would become calls
# that sanitizers intercept.
RUNTIME_CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy

ifeq ($(and $(filter runtime,$(MAKECMDGOALS)),$(TARGET)),)
RUNTIME_SUFFIX :=
RUNTIME_CC = $(CC)
RUNTIME_LD = $(LD)
RUNTIME_OBJCOPY = $(OBJCOPY)
else
$(if $(filter-out runtime,$(MAKECMDGOALS)),$(error Give 'runtime TARGET=...' a make of its own))
RUNTIME_SUFFIX := -$(TARGET)
TARGET_CC ?= $(TARGET)-gcc
RUNTIME_CC = $(TARGET_CC)
RUNTIME_LD := $(shell $(TARGET_CC) -print-prog-name=ld 2>/dev/null)
RUNTIME_OBJCOPY := $(shell $(TARGET_CC) -print-prog-name=objcopy 2>/dev/null)
$(if $(RUNTIME_LD),,$(error '$(TARGET_CC)' was not found. Install gcc-$(TARGET) and its libc, \
    or name a compiler, as in TARGET_CC='clang --target=$(TARGET)'))
# The fuzzer and the target share memory, and so must lay it out alike.
target_traits := $(shell echo __linux__ __SIZEOF_POINTER__ __BYTE_ORDER__ | $(TARGET_CC) -E -P -)
ifneq ($(strip $(target_traits)),1 8 1234)
$(error The runtime needs 64-bit little-endian Linux, which '$(TARGET_CC)' does not compile for)
endif
endif

RUNTIME := build/runtime$(RUNTIME_SUFFIX)
runtime_objects = $(patsubst %.c,$(RUNTIME)/%.o,$(1))
runtime_file = build/lib/$(basename $(1))$(RUNTIME_SUFFIX)$(suffix $(1))
IJON_SOURCES := $(wildcard sp_runtime/ijon*.c)
# main.c and mutate.c stay apart, so that a program that has its own does not get ours.
DRIVER_SOURCES := $(filter-out %/main.c %/mutate.c,$(wildcard sp_runtime/driver/*.c))
GATED_SOURCES := $(if $(filter x86_64-%,$(shell $(RUNTIME_CC) -dumpmachine)), \
    $(filter-out %/absent.c,$(wildcard $(addprefix sp_runtime/,gate/*.c rewind/*.c net/*.c))) \
    sp_abi/session.c sp_abi/transcript.c,sp_runtime/gate/absent.c)
RUNTIME_ARCHIVES := $(foreach name,libafl-sp-rt.a libAFLDriver.a libafl-sp-ijon.a,$(call runtime_file,$(name)))
RUNTIME_OBJECTS := $(foreach name,afl-sp-rt.o afl-sp-path.o,$(call runtime_file,$(name)))

SUPPORT_FILES += $(RUNTIME_ARCHIVES) $(RUNTIME_OBJECTS)
.PHONY: runtime
runtime: $(RUNTIME_ARCHIVES) $(RUNTIME_OBJECTS)
afl-sp-cc: | $(RUNTIME_ARCHIVES) $(RUNTIME_OBJECTS)

define compile_runtime
@mkdir -p $(@D)
$(RUNTIME_CC) $(SP_CFLAGS) $(RUNTIME_CFLAGS) -fPIC -fno-builtin -fvisibility=$(VISIBILITY) \
    -U_FORTIFY_SOURCE -MMD -MP -c $< -o $@
endef

$(RUNTIME)/%.o: VISIBILITY := hidden
$(call runtime_objects,$(IJON_SOURCES)): VISIBILITY := default
$(RUNTIME)/%.o: %.c
	$(compile_runtime)

# The private copy of IJON's functions that each shared library gets.
$(RUNTIME)/private_ijon.o: sp_runtime/ijon.c
	$(compile_runtime)

# Each part is linked into one object whose inner names are then made local, so
# that they cannot clash with a target's.
$(RUNTIME)/core.o: $(call runtime_objects,$(wildcard sp_runtime/*.c) $(GATED_SOURCES) \
                     sp_abi/plan.c sp_abi/scan.c sp_abi/input_file.c)
$(RUNTIME)/driver.o: $(call runtime_objects,$(DRIVER_SOURCES) $(wildcard sp_abi/libfuzzer_*.c) \
                       sp_abi/sha1.c sp_abi/input_file.c)
$(RUNTIME)/mutate.o: $(call runtime_objects,sp_runtime/driver/mutate.c $(wildcard sp_mutate/*.c))
$(addprefix $(RUNTIME)/,core.o driver.o mutate.o):
	$(RUNTIME_LD) -r $^ -o $@
	$(RUNTIME_OBJCOPY) --localize-hidden $@

$(call runtime_file,libafl-sp-rt.a): $(RUNTIME)/core.o
$(call runtime_file,libAFLDriver.a): $(addprefix $(RUNTIME)/,sp_runtime/driver/main.o driver.o mutate.o)
$(call runtime_file,libafl-sp-ijon.a): $(RUNTIME)/private_ijon.o
$(RUNTIME_ARCHIVES):
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

# Programs get the runtime as one object: -Wl,--exclude-libs,ALL would hide an archive's
# symbols from the libraries that need them.
$(call runtime_file,afl-sp-rt.o): $(RUNTIME)/core.o
$(call runtime_file,afl-sp-path.o): $(RUNTIME)/llvm_mode/wrapper/blank/fuzzer_path.o
$(RUNTIME_OBJECTS):
	install -D -m 644 $^ $@
