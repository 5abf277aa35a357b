/* This works on `environ` itself, since shells have a getenv() and an unsetenv() of their own. */
#include "sp_report/triage/hook/hiding.h"

#include "sp_report/triage/hook.h"

#include <string.h>
#include <unistd.h>

static char **find(const char *beginning) {
    for (char **setting = environ; setting && *setting; setting++)
        if (strncmp(*setting, beginning, strlen(beginning)) == 0)
            return setting;
    return NULL;
}

static void take_out(char **setting) {
    for (; *setting; setting++)
        setting[0] = setting[1];
}

const char *take_variables(void) {
    char **file = find(HOOK_FILE_VARIABLE "=");
    const char *path = file ? strchr(*file, '=') + 1 : NULL;
    if (!file || find(HOOK_STAYS_VARIABLE "="))
        return path;
    take_out(file);
    /* We come last, after a space if the user has preloads too. */
    char **preload = find("LD_PRELOAD="), *ours = preload ? strrchr(*preload, ' ') : NULL;
    if (ours)
        *ours = 0;
    else if (preload)
        take_out(preload);
    return path;
}
