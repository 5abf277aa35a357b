#include "sp_engine/exec/view.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"
#include "sp_engine/exec/overlays.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define REASON_SIZE 256

/* Takes over the text. */
static bool write_setting(const char *path, char *text) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool written = fd >= 0 && write_all(fd, text, strlen(text));
    close(fd);
    free(text);
    return written;
}

static bool become_own_user(int kinds) {
    unsigned user = geteuid(), group = getegid();
    return unshare(CLONE_NEWUSER | kinds) == 0 &&
           write_setting("/proc/self/setgroups", xstrdup("deny")) &&
           write_setting("/proc/self/uid_map", xformat("%u %u 1", user, user)) &&
           write_setting("/proc/self/gid_map", xformat("%u %u 1", group, group));
}

static bool raise_loopback(void) {
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool raised = ioctl(fd, SIOCSIFFLAGS, &request) == 0;
    close(fd);
    return raised;
}

char *view_enter(const struct view_request *request) {
    int kinds = CLONE_NEWNET | (request->of_files ? CLONE_NEWNS | CLONE_NEWIPC : 0);
    const char *failed = unshare(kinds) != 0 && !become_own_user(kinds) ? "make a namespace"
                         : !raise_loopback()                            ? "raise loopback"
                         : request->of_files ? overlays_spread(request->temp_dir)
                                             : NULL;
    return failed ? xformat("cannot %s: %s", failed, strerror(errno)) : NULL;
}

/* What view_enter() would return. */
static char *try_in_child(const struct view_request *request) {
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return xformat("cannot start a process: %s", strerror(errno));
    if (child == 0) {
        const char *reason = view_enter(request);
        _exit(reason && !write_all(ends[1], reason, strlen(reason)));
    }
    close(ends[1]);
    char reason[REASON_SIZE] = "";
    int status = 0;
    ssize_t size = TEMP_FAILURE_RETRY(read(ends[0], reason, sizeof reason - 1));
    close(ends[0]);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return size > 0 ? xstrdup(reason) : status ? xstrdup("a filter forbids namespaces") : NULL;
}

struct view_refusals view_negotiate(struct view_request *request) {
    char *of_files = request->of_files ? try_in_child(request) : NULL;
    request->of_files &= !of_files;
    return (struct view_refusals){of_files, request->of_files ? NULL : try_in_child(request)};
}
