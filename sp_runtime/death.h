/* death.h: notes the stack at which a sanitizer ends a run, for the run's record. */
#ifndef SP_RUNTIME_DEATH_H
#define SP_RUNTIME_DEATH_H

#include "sp_runtime/runtime.h"

SP_OPTIONAL void __sanitizer_set_death_callback(void (*)(void));

/* Call before the program's own code runs, so that a callback of its own prevails. */
void sp_death_watch(void);

#endif
