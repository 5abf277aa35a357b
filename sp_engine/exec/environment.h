/* environment.h: the variables that a target starts with. */
#ifndef SP_ENGINE_EXEC_ENVIRONMENT_H
#define SP_ENGINE_EXEC_ENVIRONMENT_H

#include "sp_base/files.h"
#include "sp_engine/exec/sanitizers.h"

#define TARGET_ENV_LIMIT 65536

/* Appends the settings in `text`, such as A=1 B='x y', to `variables`, replacing
 * those of the same name. Returns NULL, or what is wrong with the text. */
const char *environment_parse(const char *text, struct names *variables);

struct environment {
    struct names variables;
    enum leak_checks leak_checks;
};

/* Ours, less what an outer fuzzer left in it, plus the user's settings for the target, the
 * sanitizers' options and the modes that the program asks for. `temp_dir` may be NULL. */
struct environment environment_build(const struct exec_config *config,
                                     const struct program *program, const char *temp_dir);

#endif
