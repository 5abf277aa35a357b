# The library that triage preloads into a target is carried inside the programs,
# so that there is no file to find. It takes none of the user's CFLAGS, which may
# name a sanitizer that the target lacks.
build/triage-hook.so: sp_report/triage/hook/hook.c sp_report/triage/hook.h
	@mkdir -p $(@D)
	AFL_NOOPT=1 $(CC) $(SP_CFLAGS) -O2 -fPIC -shared -s $< -o $@

build/sp_report/triage/examiner.o: build/triage-hook.so
