#include "sp_engine/exec/offspring.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

struct cull {
    size_t spared, killed;
};

static void visit(struct cull *cull, const char *name) {
    pid_t pid = (pid_t)strtol(name, NULL, 10);
    siginfo_t unused;
    bool is_child =
        pid > 0 && waitid(P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
    if (is_child && cull->spared)
        cull->spared--;
    else if (is_child)
        cull->killed += kill(pid, SIGKILL) == 0;
}

/* For kernels that do not list a process's children. */
static void visit_all(struct cull *cull) {
    DIR *all = opendir("/proc");
    if (!all)
        return;
    for (struct dirent *entry; (entry = readdir(all));)
        visit(cull, entry->d_name);
    closedir(all);
}

size_t offspring_kill(size_t spared) {
    struct cull cull = {.spared = spared};
    FILE *list = fopen("/proc/thread-self/children", "re");
    if (!list) {
        visit_all(&cull);
        return cull.killed;
    }
    for (char name[16]; fscanf(list, "%15s", name) == 1;)
        visit(&cull, name);
    fclose(list);
    return cull.killed;
}
