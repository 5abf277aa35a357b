/* libfuzzer.h: the commands of libFuzzer that a harness hands over to afl-fuzz: fuzzing, -jobs,
 * -merge and -minimize_crash. They answer in libFuzzer's words and exit codes, on stderr.
 * docs/migrating.md is their manual. */
#ifndef SP_JOB_LIBFUZZER_LIBFUZZER_H
#define SP_JOB_LIBFUZZER_LIBFUZZER_H

/* Takes what follows SP_LIBFUZZER_FLAG, and returns the exit status. */
int libfuzzer_main(char **words);

#endif
