# The runtime goes into other people's programs, so it ignores CFLAGS, which may ask
# for a sanitizer or LTO. Without -fno-builtin the hooks' loops would become calls
# that sanitizers intercept.
RUNTIME_CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy

runtime_objects = $(patsubst %.c,build/runtime/%.o,$(1))
IJON_SOURCES := $(wildcard sp_runtime/ijon*.c)
# main.c and mutate.c stay apart, so that a program that has its own does not get ours.
DRIVER_SOURCES := $(filter-out %/main.c %/mutate.c,$(wildcard sp_runtime/driver/*.c))

SUPPORT_FILES += build/lib/libafl-sp-rt.a build/lib/libAFLDriver.a

build/runtime/%.o: VISIBILITY := hidden
$(call runtime_objects,$(IJON_SOURCES)): VISIBILITY := default
build/runtime/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SP_CFLAGS) $(RUNTIME_CFLAGS) -fPIC -fno-builtin -fvisibility=$(VISIBILITY) \
	    -U_FORTIFY_SOURCE -MMD -MP -c $< -o $@

# Each part is linked into one object whose inner names are then made local, so
# that they cannot clash with a target's.
build/runtime/core.o: $(call runtime_objects,$(wildcard sp_runtime/*.c) \
                        sp_abi/plan.c sp_abi/scan.c sp_abi/input_file.c)
build/runtime/driver.o: $(call runtime_objects,$(DRIVER_SOURCES) sp_abi/input_file.c)
build/runtime/mutate.o: $(call runtime_objects,sp_runtime/driver/mutate.c $(wildcard sp_mutate/*.c))
$(addprefix build/runtime/,core.o driver.o mutate.o):
	$(LD) -r $^ -o $@
	$(OBJCOPY) --localize-hidden $@

build/lib/libafl-sp-rt.a: build/runtime/core.o
build/lib/libAFLDriver.a: $(addprefix build/runtime/,sp_runtime/driver/main.o driver.o mutate.o)
build/lib/libafl-sp-rt.a build/lib/libAFLDriver.a:
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^
