# The pass plugin. `make` builds it for one LLVM: LLVM_CONFIG's, or else the best that is installed.
# `make plugins` builds it for each; the wrapper then picks the one that fits the clang that it runs.

llvm_limit = $(shell sed -n 's/.*$1_LLVM = \([0-9]*\).*/\1/p' llvm_mode/wrapper/toolchain.h)
OLDEST_LLVM := $(call llvm_limit,OLDEST)
NEWEST_LLVM := $(call llvm_limit,NEWEST)
LLVMS := $(shell llvm_mode/find-llvm $(OLDEST_LLVM) $(NEWEST_LLVM) $(LLVM_CONFIG))
ifneq ($(.SHELLSTATUS),0)
LLVM_FAULT := $(LLVMS)
LLVMS :=
# Before anything is compiled. Other goals, such as afl-fuzz, need no LLVM.
$(if $(filter all plugins test demo install deb flat,$(or $(MAKECMDGOALS),all)),$(error $(LLVM_FAULT)))
endif

LLVM_MAJORS := $(foreach llvm,$(LLVMS),$(firstword $(subst :, ,$(llvm))))
LLVM_MAJOR := $(firstword $(LLVM_MAJORS))
# $(call llvm_config,MAJOR,QUESTION)
llvm_config = $(shell $(or $(patsubst $1:%,%,$(filter $1:%,$(LLVMS))), \
                $(error $(or $(LLVM_FAULT),LLVM $1 was not found: install clang-$1 and llvm-$1-dev))) $2)

# A machine may have no compiler but this LLVM's.
ifeq ($(origin CC)$(shell command -v $(CC)),default)
CC := $(call llvm_config,$(LLVM_MAJOR),--bindir)/clang
endif

PLUGIN := build/lib/afl-sp-llvm$(LLVM_MAJOR).so
PLUGIN_PARTS := $(filter-out llvm_mode/plugin.cpp,$(sort $(wildcard llvm_mode/*.cpp)))
CXXFLAGS ?= -O1

# The plugin passes C++ objects to clang, so it must use the same C++ library, in the same way.
# g++ knows no other library than its own.
llvm_flags = $(patsubst -I%,-isystem %,$(filter-out -std=%,$(call llvm_config,$*,--cxxflags)))
llvm_library = $(filter -stdlib=%,$(llvm_flags))
needs_llvms_cxx = $(or $(llvm_library),$(if $(shell command -v $(CXX)),,missing))
plugin_cxx = $(if $(and $(filter default,$(origin CXX)),$(needs_llvms_cxx)), \
               $(call llvm_config,$*,--bindir)/clang --driver-mode=g++,$(CXX))

SUPPORT_FILES += $(PLUGIN)

# One translation unit: parsing LLVM's headers is most of the work of each file.
$(LLVM_MAJORS:%=build/llvm_mode/plugin%.o): build/llvm_mode/plugin%.o: llvm_mode/plugin.cpp $(PLUGIN_PARTS)
	@mkdir -p $(@D)
	$(strip $(plugin_cxx)) -std=c++17 $(llvm_flags) -fPIC -fno-exceptions -fno-rtti -fvisibility=hidden \
	    -DNDEBUG -I. $(WARNINGS) $(CPPFLAGS) $(CXXFLAGS) \
	    -MMD -MP $(addprefix -include ,$(PLUGIN_PARTS)) -c $< -o $@

# LLVM's symbols come from the compiler that loads the plugin.
$(LLVM_MAJORS:%=build/lib/afl-sp-llvm%.so): build/lib/afl-sp-llvm%.so: build/llvm_mode/plugin%.o $(LINK_MODE)
	@mkdir -p $(@D)
	$(strip $(plugin_cxx)) -shared $(llvm_library) $(LDFLAGS) $< -Wl,--exclude-libs,libz.a \
	    $(call libraries,-lz) -o $@

.PHONY: plugins
test: plugins
plugins: all $(LLVM_MAJORS:%=build/lib/afl-sp-llvm%.so)

include llvm_mode/wrapper/wrapper.mk
