/* sanitizers.h: the options that a target's sanitizers get. Ours are defaults, which give way to
 * the user's variables and to the program's own __asan_default_options(). Only those without
 * which a finding would not look like a crash come last, and so win. */
#ifndef SP_ENGINE_EXEC_SANITIZERS_H
#define SP_ENGINE_EXEC_SANITIZERS_H

#include "sp_engine/exec/program.h"

enum { ASAN, MSAN, TSAN, LSAN, UBSAN, SANITIZERS };
extern const char *const sanitizer_variables[SANITIZERS];

struct sanitizer_options {
    char *values[SANITIZERS]; /* For the caller to free. */
    enum leak_checks leak_checks;
};

/* `users` holds the present value of each variable, or "". */
struct sanitizer_options sanitizers_configure(const char *const *users,
                                              const struct exec_config *config,
                                              const struct program *program);

#endif
