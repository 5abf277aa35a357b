#include "sp_engine/exec/environment.h"

#include "sp_abi/signatures.h"
#include "sp_base/alloc.h"
#include "sp_base/fail.h"

#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r\n"

static char **find(const struct names *variables, const char *name, size_t length) {
    for (size_t i = 0; i < variables->count; i++)
        if (strncmp(variables->items[i], name, length) == 0 && variables->items[i][length] == '=')
            return &variables->items[i];
    return NULL;
}

static const char *value_of(const struct names *variables, const char *name) {
    char **setting = find(variables, name, strlen(name));
    return setting ? *setting + strlen(name) + 1 : NULL;
}

/* Takes over `setting`. */
static void put(struct names *variables, char *setting) {
    char **place = find(variables, setting, strcspn(setting, "="));
    if (!place) {
        names_add(variables, setting);
        return;
    }
    free(*place);
    *place = setting;
}

const char *environment_parse(const char *text, struct names *variables) {
    if (strlen(text) > TARGET_ENV_LIMIT)
        return "it is longer than 64 KiB";
    while (*(text += strspn(text, BLANKS))) {
        int name_size = (int)strcspn(text, "='\"" BLANKS);
        if (!name_size || text[name_size] != '=')
            return "a setting does not begin with NAME=";
        const char *value = text + name_size + 1;
        bool quoted = *value == '\'' || *value == '"';
        const char *end = quoted ? strchr(value + 1, *value) : value + strcspn(value, BLANKS);
        if (!end)
            return "a quote is not closed";
        value += quoted;
        put(variables, xformat("%.*s=%.*s", name_size, text, (int)(end - value), value));
        text = end + quoted;
    }
    return NULL;
}

static enum leak_checks put_sanitizer_options(struct names *variables,
                                              const struct exec_config *config,
                                              const struct program *program) {
    const char *users[SANITIZERS];
    for (int i = 0; i < SANITIZERS; i++)
        if (!(users[i] = value_of(variables, sanitizer_variables[i])))
            users[i] = "";
    struct sanitizer_options options = sanitizers_configure(users, config, program);
    for (int i = 0; i < SANITIZERS; i++) {
        put(variables, xformat("%s=%s", sanitizer_variables[i], options.values[i]));
        free(options.values[i]);
    }
    return options.leak_checks;
}

static void put_users_settings(struct names *variables, const struct exec_config *config) {
    if (config->preload)
        put(variables, xformat("LD_PRELOAD=%s", config->preload));
    const char *fault =
        config->target_env ? environment_parse(config->target_env, variables) : NULL;
    if (fault)
        die("AFL_TARGET_ENV cannot be read: %s.\n  Write it like this: A=1 B='x y'", fault);
    const char *users = value_of(variables, "LD_PRELOAD");
    if (config->own_preload)
        put(variables, xformat("LD_PRELOAD=%s%s%s", users ? users : "", users ? " " : "",
                               config->own_preload));
}

struct environment environment_build(const struct exec_config *config,
                                     const struct program *program, const char *temp_dir) {
    struct environment environment = {0};
    struct names *variables = &environment.variables;
    for (char **setting = environ; *setting; setting++)
        if (strncmp(*setting, "__AFL_", strlen("__AFL_")) != 0)
            put(variables, xstrdup(*setting));
    if (temp_dir)
        put(variables, xformat("TMPDIR=%s", temp_dir));
    put_users_settings(variables, config);
    /* Symbols that are bound before the fork need not be bound in every child. */
    if (!value_of(variables, "LD_BIND_LAZY"))
        put(variables, xstrdup("LD_BIND_NOW=1"));
    /* The kernel's writes to a restartable-sequence area cost two page faults at each fork. */
    if (!program->persistent && !value_of(variables, "GLIBC_TUNABLES"))
        put(variables, xstrdup("GLIBC_TUNABLES=glibc.pthread.rseq=0"));
    if (config->checks)
        put(variables, xstrdup(SP_CHECKS_VARIABLE "=1"));
    environment.leak_checks = put_sanitizer_options(variables, config, program);
    bool has_server = !config->no_fork_server && !config->uninstrumented;
    if (has_server && program->persistent)
        put(variables, xstrdup(SP_PERSISTENT_VARIABLE "=1"));
    if (has_server && program->deferred)
        put(variables, xstrdup(SP_DEFERRED_VARIABLE "=1"));
    return environment;
}
