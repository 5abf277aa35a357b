#include "sp_engine/output/claim.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"
#include "sp_base/monotonic.h"
#include "sp_engine/output/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#define FOLDER_FORMAT 1
#define MARK_PREFIX "afl-sp-folder "
#define MARK_LIMIT 256

/* The processes of a killed instance take a moment to go. */
#define LOCK_TRIES 100
#define LOCK_PAUSE_US 20000

struct mark {
    unsigned long format; /* 0 if there is no readable mark. */
    uint64_t token;
};

static struct mark read_mark(const char *dir) {
    struct mark mark = {0};
    size_t size;
    char *path = xformat("%s/" CLAIM_FILE, dir);
    char *text = (char *)file_read(path, MARK_LIMIT, &size, &(bool){false});
    if (text && strncmp(text, MARK_PREFIX, strlen(MARK_PREFIX)) == 0) {
        char *rest;
        mark.format = strtoul(text + strlen(MARK_PREFIX), &rest, 10);
        mark.token = strtoull(rest, NULL, 16);
    }
    free(text);
    free(path);
    return mark;
}

static int lock_folder(const char *dir) {
    int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        disk_fail("open", dir, "");
    /* Any other error means a file system without locks, which claim_check() covers. */
    for (int tries = 1; flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; tries++) {
        if (tries == LOCK_TRIES)
            die("The folder '%s' is in use by another afl-fuzz.\n"
                "    Stop that one, or give this one a name of its own with -S, or another -o.",
                dir);
        usleep(LOCK_PAUSE_US);
    }
    return fd;
}

struct claim claim_take(const char *dir) {
    struct claim claim = {.lock = lock_folder(dir)};
    unsigned long format = read_mark(dir).format;
    if (format > FOLDER_FORMAT)
        die("The folder '%s' has format %lu, and this afl-sp knows only format %d.\n"
            "    Use the newer afl-sp, or give its queue/ as -i with another -o.",
            dir, format, FOLDER_FORMAT);
    if (getrandom(&claim.token, sizeof claim.token, GRND_NONBLOCK) != sizeof claim.token)
        claim.token = monotonic_ns();
    struct draft draft;
    fprintf(draft_begin(&draft), MARK_PREFIX "%d %016" PRIx64 "\n", FOLDER_FORMAT, claim.token);
    draft_replace(&draft, dir, CLAIM_FILE);
    return claim;
}

void claim_release(const struct claim *claim) {
    close(claim->lock);
}

void claim_check(const struct claim *claim, const char *dir) {
    struct mark mark = read_mark(dir);
    if (mark.format && mark.token != claim->token)
        die("Another afl-fuzz has taken over '%s', so this one stops.\n"
            "    Give each instance a name of its own with -S.",
            dir);
}
