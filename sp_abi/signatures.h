/* signatures.h: the strings by which a fuzzer knows a target's file, and the
 * variables through which it speaks to the target before anything is shared. */
#ifndef SP_ABI_SIGNATURES_H
#define SP_ABI_SIGNATURES_H

/* The number is the version of shared.h. A target that carries another one is
 * run through AFL's protocol, which all versions speak. */
#define SP_ANY_ABI_SIGNATURE "##SIG_AFL_SP_ABI_"
#define SP_NATIVE_SIGNATURE SP_ANY_ABI_SIGNATURE "2##"
/* The shared file, as DESCRIPTOR:PATH. The path is for a program that the target executes. */
#define SP_NATIVE_VARIABLE "__AFL_SP_ABI_2_FILE"

#define SP_PERSISTENT_SIGNATURE "##SIG_AFL_PERSISTENT##"
#define SP_DEFERRED_SIGNATURE "##SIG_AFL_DEFER_FORKSRV##"
#define SP_PERSISTENT_VARIABLE "__AFL_PERSISTENT"
#define SP_DEFERRED_VARIABLE "__AFL_DEFER_FORKSRV"
/* Has the driver hold a harness to libFuzzer's rules. */
#define SP_CHECKS_VARIABLE "__AFL_SP_CHECKS"
#define SP_CLASSIC_MAP_VARIABLE "__AFL_SHM_ID"
#define SP_CLASSIC_INPUT_VARIABLE "__AFL_SHM_FUZZ_ID"
/* Without a fork server: a System V segment for the SP_MAX_SLOTS maxima. */
#define SP_MAXIMA_VARIABLE "__AFL_SP_MAXIMA_ID"

#endif
