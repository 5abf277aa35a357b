#include "sp_runtime/net/gauges.h"

#include "sp_runtime/net/processes.h"

#define PROC "/proc/"

static struct {
    size_t folder_size;
    char path[48];
} self;

void sp_gauges_mark(void) {
    size_t start = sizeof PROC - 1;
    sp_copy(self.path, PROC, start);
    long size = SP_RAW(readlinkat, sp_rt.proc, "self", self.path + start, sizeof self.path / 2);
    self.folder_size = size > 0 ? start + size : 0;
}

/* Returns what follows, or NULL. */
static const char *after(const char *text, const char *beginning) {
    for (; *beginning && *text == *beginning; beginning++)
        text++;
    return *beginning ? NULL : text;
}

static const char *after_own_name(const char *text) {
    const char *rest = text;
    unsigned id = 0;
    for (; *rest >= '0' && *rest <= '9'; rest++)
        id = 10 * id + (unsigned)(*rest - '0');
    return id == (unsigned)sp_process_id() ? rest : after(text, "self");
}

const char *sp_gauges_redirect(const char *path) {
    static const char names[][16] = {"/stat",  "/statm",        "/status",
                                     "/smaps", "/smaps_rollup", "/io"};
    const char *rest = path && self.folder_size ? after(path, PROC) : NULL;
    rest = rest ? after_own_name(rest) : NULL;
    for (size_t i = 0; rest && i < sizeof names / sizeof *names; i++) {
        if (sp_same_text(rest, names[i])) {
            sp_copy(self.path + self.folder_size, names[i], sizeof *names);
            return self.path;
        }
    }
    return path;
}
