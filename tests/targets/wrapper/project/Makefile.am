lib_LTLIBRARIES = libcount.la
libcount_la_SOURCES = count.c
libcount_la_LDFLAGS = -no-undefined -Wl,-z,defs -export-symbols-regex '^count_'

LDADD = libcount.la
noinst_PROGRAMS = harness checker
harness_SOURCES = harness.cc
harness_LDFLAGS = -no-install -fsanitize=fuzzer
checker_SOURCES = check.c
TESTS = checker
