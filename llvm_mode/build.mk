# The pass plugin. LLVM_CONFIG chooses the LLVM that it is built for.

LLVM_CONFIG ?= llvm-config
LLVM_MAJOR := $(firstword $(subst ., ,$(shell $(LLVM_CONFIG) --version 2>/dev/null)))
PLUGIN := build/lib/afl-sp-llvm$(LLVM_MAJOR).so
PLUGIN_OBJECT := build/llvm_mode/plugin$(LLVM_MAJOR).o
PLUGIN_PARTS := $(filter-out llvm_mode/plugin.cpp,$(sort $(wildcard llvm_mode/*.cpp)))
CXXFLAGS ?= -O1

SUPPORT_FILES += $(PLUGIN)

# One translation unit: parsing LLVM's headers is most of the work of each file.
$(PLUGIN_OBJECT): llvm_mode/plugin.cpp $(PLUGIN_PARTS)
	$(if $(LLVM_MAJOR),,$(error '$(LLVM_CONFIG)' was not found. Run 'make deps', \
	    or name one of LLVM 14 to 19, as in 'make LLVM_CONFIG=llvm-config-19'))
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -fPIC -fno-exceptions -fno-rtti -fvisibility=hidden -DNDEBUG -I. \
	    -isystem $(shell $(LLVM_CONFIG) --includedir) $(WARNINGS) $(CPPFLAGS) $(CXXFLAGS) \
	    -MMD -MP $(addprefix -include ,$(PLUGIN_PARTS)) -c $< -o $@

# LLVM's symbols come from the compiler that loads the plugin.
$(PLUGIN): $(PLUGIN_OBJECT)
	@mkdir -p $(@D)
	$(CXX) -shared $(LDFLAGS) $< -lz -o $@

-include llvm_mode/wrapper/wrapper.mk
