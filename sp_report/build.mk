# The library that triage preloads into a target is carried inside the programs,
# so that there is no file to find. It takes none of the user's CFLAGS, which may
# name a sanitizer that the target lacks, and it brings its own unwinder, so that
# it loads no library that the target would not.
build/triage-hook.so: $(wildcard sp_report/triage/hook/*.[ch]) sp_report/triage/hook.h sp_abi/raw.h
	@mkdir -p $(@D)
	AFL_NOOPT=1 $(CC) $(SP_CFLAGS) -O2 -fPIC -fvisibility=hidden -shared -static-libgcc -s \
	    $(filter %.c,$^) -Wl,--as-needed -ldl -o $@

build/sp_report/triage/hooking.o: build/triage-hook.so
