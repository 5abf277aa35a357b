# make install, uninstall, man, flat and deb.
#
# Everything lives in PREFIX/lib/afl-sp, whose bin/ has AFL's names. PREFIX/bin gets only
# names that begin with afl-sp-, so AFL++ can share the prefix. All links are relative, so
# the prefix can be moved.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*AFL_SP_VERSION "\(.*\)"/\1/p' sp_base/version.h)

# afl-fuzz is also afl-sp-fuzz, and so on.
own_name = $(patsubst afl-%,afl-sp-%,$(patsubst afl-sp-%,afl-%,$1))
REAL_PROGRAMS := afl-fuzz afl-sp-cc $(TOOLS)
OWN_NAMES := $(call own_name,$(REAL_PROGRAMS) afl-sp-c++)
PLUGINS = $(sort $(PLUGIN) $(wildcard build/lib/afl-sp-llvm*.so))
OTHER_RUNTIMES = $(wildcard build/lib/*-linux-*.[ao])

.PHONY: install uninstall man deb flat

summary.afl-sp-cc := compile C and C++ for afl-sp
summary.afl-showmap := show the coverage of inputs
summary.afl-cmin := reduce a corpus to the inputs that add coverage
summary.afl-tmin := make one input as small as it can be
summary.afl-sp-replay := run saved inputs again and explain a crash
summary.afl-sp-report := explain what a fuzzing campaign found

man: $(REAL_PROGRAMS:%=build/man/%.1)

build/man/afl-fuzz.1: afl-fuzz
	@mkdir -p $(@D)
	./$< --man > $@

build/man/%.1: %
	@mkdir -p $(@D)
	help2man --no-info --help-option=-h --version-string=$(VERSION) --source='afl-sp $(VERSION)' \
	    --name='$(summary.$*)' --output=$@ ./$<

# The path reaches the shell through the environment, so that it may hold spaces and quotes.
install uninstall: export top = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
home := "$$top/lib/afl-sp"
manual := "$$top/share/man/man1"
documents := "$$top/share/doc/afl-sp"

define install_program
install -m 755 $1 $(home)/bin
install -m 644 build/man/$1.1 $(manual)/$(call own_name,$1).1
ln -s ../../../../share/man/man1/$(call own_name,$1).1 $(home)/man/man1/$1.1
ln -s ../lib/afl-sp/bin/$1 "$$top/bin/$(call own_name,$1)"

endef

define remove_installed
rm -rf $(home) $(documents)
rm -f $(OWN_NAMES:%="$$top/bin/%") $(OWN_NAMES:%=$(manual)/%.1)
endef

install: all man
	$(remove_installed)
	umask 022 && mkdir -p "$$top/bin" $(manual) $(addprefix $(home)/,bin lib man/man1) $(documents)
	$(foreach program,$(REAL_PROGRAMS),$(call install_program,$(program)))
	for name in afl-sp-c++ $(COMPILER_ALIASES); do \
	    ln -s afl-sp-cc $(home)/bin/$$name && ln -s afl-sp-cc.1 $(home)/man/man1/$$name.1 || exit; \
	done
	ln -s ../lib/afl-sp/bin/afl-sp-c++ "$$top/bin"
	ln -s afl-sp-cc.1 $(manual)/afl-sp-c++.1
	install -m 644 $(sort $(filter build/lib/%,$(SUPPORT_FILES)) $(PLUGINS) $(OTHER_RUNTIMES)) $(home)/lib
	cp -R $(wildcard README.md LICENSE) docs $(documents)
	cp -R testcases/challenges $(documents)/examples
	chmod -R u=rwX,go=rX $(documents)
	@echo "Installed. For AFL's names, put $(PREFIX)/lib/afl-sp/bin first in PATH."

uninstall:
	$(remove_installed)

# OSS-Fuzz's layout: programs, plugins and runtime in one folder.
flat: all
	rm -rf build/flat && mkdir build/flat
	cp -a $(PROGRAMS) build/lib/* build/flat

DEB_STAGE := build/deb/debian/afl-sp
PLUGIN_MAJORS = $(patsubst build/lib/afl-sp-llvm%.so,%,$(PLUGINS))
any_plugin_of = $(subst $() , | ,$(patsubst %,$1,$(PLUGIN_MAJORS)))

# Only the programs decide Depends: the plugin is loaded by a clang that brings its own LLVM,
# and fuzzing needs neither.
deb: export SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || date +%s)
deb: all man
	rm -rf build/deb
	$(MAKE) install PREFIX=/usr DESTDIR=$(DEB_STAGE)
	strip $(REAL_PROGRAMS:%=$(DEB_STAGE)/usr/lib/afl-sp/bin/%) $(DEB_STAGE)/usr/lib/afl-sp/lib/*.so
	install -d $(DEB_STAGE)/DEBIAN
	cp packaging/control build/deb/debian
	printf 'afl-sp (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' \
	    $(VERSION) "$$(sed -n 's/^Maintainer: //p' packaging/control)" \
	    "$$(date -Rud @$$SOURCE_DATE_EPOCH)" > build/deb/debian/changelog
	install -m 644 build/deb/debian/changelog $(DEB_STAGE)/usr/share/doc/afl-sp
	gzip -9n $(DEB_STAGE)/usr/share/doc/afl-sp/changelog
	cd $(DEB_STAGE)/usr && for link in $$(find share/man lib/afl-sp/man -type l); do \
	    ln -s $$(readlink $$link).gz $$link.gz && rm $$link || exit; \
	done && find share/man -type f -exec gzip -9n {} +
	cd $(DEB_STAGE) && find usr -type f -print0 | sort -z | xargs -0 md5sum > DEBIAN/md5sums
	chmod 644 $(DEB_STAGE)/DEBIAN/md5sums
	cd build/deb && dpkg-shlibdeps $(REAL_PROGRAMS:%=debian/afl-sp/usr/lib/afl-sp/bin/%)
	cd build/deb && dpkg-gencontrol -Pdebian/afl-sp '-Vllvm:Clang=$(call any_plugin_of,clang-%)' \
	    '-Vllvm:Runtime=$(call any_plugin_of,libclang-rt-%-dev)'
	dpkg-deb --root-owner-group -Zgzip --build $(DEB_STAGE) build
