/* hook.h: what triage agrees with the library that it preloads into a target.
 * On a fatal signal that nothing else handles, the library appends a stack to a
 * file, in the form that triage also asks of the sanitizers. */
#ifndef SP_REPORT_TRIAGE_HOOK_H
#define SP_REPORT_TRIAGE_HOOK_H

/* The variable that names the file. */
#define HOOK_FILE_VARIABLE "__AFL_SP_STACK_FILE"

/* Unless this is set, the library takes itself out of the environment, so that the target finds
 * there what it did while it was fuzzed. A program that the target executes then goes without. */
#define HOOK_STAYS_VARIABLE "__AFL_SP_HOOK_STAYS"

/* Asks for the stack of a run that hangs, and ends it. */
#define HOOK_HANG_SIGNAL SIGVTALRM
#define HOOK_HANG_KIND "timeout"

/* Followed by the kind of crash, as one word. */
#define HOOK_HEADER "==afl-sp==ERROR: "

#define HOOK_FRAME_LIMIT 128

#endif
