/* teardown.h: a quarter of a small program's forked life goes on the page faults
 * of the loader's work at exit. Where that work can be shown to run no code of
 * the program or its libraries, a forked child leaves it out. */
#ifndef SP_RUNTIME_TEARDOWN_H
#define SP_RUNTIME_TEARDOWN_H

#include "sp_runtime/runtime.h"

/* Call before the target can register exit handlers, so that they all run first. */
void sp_teardown_install(void);

/* Call just before the first fork. Each unit has a destructor, which is ours. */
void sp_teardown_examine(uint32_t unit_count);

#endif
