#include "sp_engine/host/machine.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define KERNEL_TEXT_SIZE 4096
#define ALLOWED_KEY "\nCpus_allowed_list:\t"

/* Takes `path`. Files in /proc have no size, so file_read() cannot be used. */
static const char *read_kernel_text(char *path, char text[KERNEL_TEXT_SIZE]) {
    FILE *file = fopen(path, "re");
    text[file ? fread(text, 1, KERNEL_TEXT_SIZE - 1, file) : 0] = 0;
    if (file)
        fclose(file);
    free(path);
    return text;
}

void machine_inspect(const char *root, const struct options *options) {
    if (options->quiet)
        return;
    char text[KERNEL_TEXT_SIZE];
    read_kernel_text(xformat("%s/proc/sys/kernel/core_pattern", root), text);
    if (*text == '|' && !options->no_core_pattern_note)
        note("core_pattern pipes core dumps to a program, which can make crashes slow. "
             "As root: echo core >/proc/sys/kernel/core_pattern");
    read_kernel_text(xformat("%s/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", root),
                     text);
    text[strcspn(text, "\n")] = 0;
    if (*text && strcmp(text, "performance") != 0 && !options->no_governor_note)
        note("The CPU governor is '%s', which may cost some speed. "
             "As root: cpupower frequency-set -g performance",
             text);
}

/* -1 unless the text is that of a process, not a kernel thread, with one CPU. */
static long only_cpu(const char *status) {
    const char *list = strstr(status, ALLOWED_KEY);
    if (!list || !strstr(status, "\nVmSize:"))
        return -1;
    char *end;
    long cpu = strtol(list + strlen(ALLOWED_KEY), &end, 10);
    return *end == '\n' && cpu < CPU_SETSIZE ? cpu : -1;
}

cpu_set_t machine_taken_cpus(const char *root) {
    cpu_set_t taken;
    CPU_ZERO(&taken);
    char *proc = xformat("%s/proc", root), text[KERNEL_TEXT_SIZE];
    struct names pids;
    dir_list(proc, &pids);
    for (size_t i = 0; i < pids.count; i++) {
        if (!isdigit((unsigned char)pids.items[i][0]))
            continue;
        long cpu = only_cpu(read_kernel_text(xformat("%s/%s/status", proc, pids.items[i]), text));
        if (cpu >= 0)
            CPU_SET((size_t)cpu, &taken);
    }
    names_free(&pids);
    free(proc);
    return taken;
}

/* Instances that start together all see the same free CPUs. An abstract socket's
 * name is a lock that needs no file and ends with the process; nothing is sent. */
static bool reserve(int cpu) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "afl-sp-cpu-%d", cpu);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return true;
    bool contested = errno == EADDRINUSE;
    close(fd);
    return !contested;
}

static bool bind_to(int cpu) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)cpu, &one);
    return sched_setaffinity(0, sizeof one, &one) == 0;
}

void machine_bind_cpu(const struct options *options) {
    if (options->cpu >= 0) {
        if (!bind_to(options->cpu))
            note("CPU %d is not one that this process may use, so it runs unbound.", options->cpu);
        return;
    }
    cpu_set_t allowed;
    if (options->no_affinity || sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        CPU_COUNT(&allowed) == 1)
        return;
    cpu_set_t taken = machine_taken_cpus("");
    /* Containers cannot see each other and would all take the first CPU. The one
     * that the kernel chose for us is likely to be idle. */
    int first = MAX(sched_getcpu(), 0);
    for (int step = 0; step < CPU_SETSIZE; step++) {
        size_t cpu = (size_t)(first + step) % CPU_SETSIZE;
        if (CPU_ISSET(cpu, &allowed) && !CPU_ISSET(cpu, &taken) && reserve((int)cpu) &&
            bind_to((int)cpu))
            return;
    }
    if (!options->quiet)
        note("Each of the %d usable CPUs has a process bound to it, so this one runs unbound.",
             CPU_COUNT(&allowed));
}
