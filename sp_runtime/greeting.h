/* greeting.h: finding afl-sp's own tools, and telling them what kind of program this is. */
#ifndef SP_RUNTIME_GREETING_H
#define SP_RUNTIME_GREETING_H

#include "sp_runtime/runtime.h"

/* Maps the shared file. False if no such fuzzer runs us. The variable that names the file stays
 * set, so that a program which this one executes finds it too. */
bool sp_greeting_attach(void);

/* Fills in what the fuzzer reads with the first answer. */
void sp_greeting_write(void);

#endif
