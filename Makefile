# Programs are left at the root, as AFL leaves them; all else goes to build/.

include packages.mk

ifneq ($(filter deps,$(MAKECMDGOALS)),)

# The rest of this file asks the compilers about themselves as it is read, so the
# goals named beside `deps` get a make of their own once those are installed.
LATER_GOALS := $(filter-out deps,$(MAKECMDGOALS))
.PHONY: deps $(LATER_GOALS)

deps:
	@.ci/install $(BUILD_PACKAGES) $(if $(filter test,$(LATER_GOALS)),$(TEST_PACKAGES)) \
	    $(if $(filter lint,$(LATER_GOALS)),$(LINT_PACKAGES))
	$(if $(LATER_GOALS),$(MAKE) --no-print-directory -j$(shell nproc) $(LATER_GOALS))

$(LATER_GOALS): deps
	@:

else

CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3
WARNINGS := -Wall -Wextra $(if $(WERROR),-Werror)
# xxHash before 0.8 declares XXH3 only on request.
SP_CFLAGS := -std=c11 -D_GNU_SOURCE -DXXH_STATIC_LINKING_ONLY -I. $(WARNINGS)

# With STATIC=1 the programs need only libc where they run. That stays shared, since they load
# custom mutators. The file LINK_MODE is made anew, and so all is linked again, when STATIC changes.
ifeq ($(filter-out 0,$(STATIC)),)
LINK_MODE := build/linked-shared
libraries = $1
else
LINK_MODE := build/linked-static
# We only read files with libpcap. Its sources of live packets would bring in more libraries.
NO_CAPTURE := $(foreach source,dbus rdmasniff,$(source)_create $(source)_findalldevs)
libraries = $(NO_CAPTURE:%=-Wl,--defsym=%=0) -Wl,-Bstatic $1 -Wl,-Bdynamic
endif
SP_LIBS := -Wl,--as-needed $(call libraries,-ljansson -lxxhash -lz -lpcap) -lm -ldl -lpthread -lrt
link_program = $(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o %.a,$^) $(SP_LIBS) -o $@

LIBRARY_SOURCES := $(wildcard $(addsuffix /*.c,sp_abi sp_base sp_mutate sp_classify \
                     sp_engine sp_engine/* sp_report sp_report/* sp_job sp_job/*))
LIBRARY := build/libsp.a
TOOLS := $(patsubst sp_tools/%.c,%,$(wildcard sp_tools/afl-*.c))
UNIT_TESTS := $(patsubst %.c,build/%,$(wildcard tests/unit/*_test.c))

# The included files add to these.
PROGRAMS := $(basename $(wildcard afl-fuzz.c)) $(TOOLS)
SUPPORT_FILES :=

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all demo test lint clean FORCE

include $(wildcard */build.mk)

all: $(PROGRAMS) $(SUPPORT_FILES)

build/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SP_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(LIBRARY): $(LIBRARY_SOURCES:%.c=build/%.o)
	@rm -f $@
	$(AR) rcs $@ $^

$(LINK_MODE): $(if $(wildcard $(LINK_MODE)),,FORCE)
	@mkdir -p $(@D)
	@rm -f build/linked-* && touch $@

afl-fuzz: build/afl-fuzz.o $(LIBRARY) $(LINK_MODE)
	$(link_program)

$(TOOLS): %: build/sp_tools/%.o $(LIBRARY) $(LINK_MODE)
	$(link_program)

$(UNIT_TESTS): %: %.o $(LIBRARY)
	$(link_program) -lcmocka

test: all $(UNIT_TESTS)
	$(PYTHON) -m pytest -q -n $(shell nproc) tests $(PYTEST_FLAGS)

demo: all
	@testcases/demo

lint:
	.ci/lint $(FILES)

clean:
	rm -rf build $(PROGRAMS)

-include $(shell find build -name '*.d' 2>/dev/null)

endif
