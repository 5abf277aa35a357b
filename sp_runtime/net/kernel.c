#include "sp_runtime/net/kernel.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/descriptors.h"
#include "sp_runtime/net/gauges.h"
#include "sp_runtime/net/identity.h"
#include "sp_runtime/net/journal.h"
#include "sp_runtime/net/redo.h"
#include "sp_runtime/net/sharing.h"
#include "sp_runtime/rewind/sessions.h"

#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#define OFFSET_LIMIT 64

static struct {
    bool in_session, has_moved, has_new_root;
    int errors;       /* The first stderr, if anybody reads it; or 0. */
    int folder, root; /* Those of start-up's end. */
    /* A fork shares its offsets with the fork server, and so with every later run. */
    bool *offsets_may_differ;
    uint32_t offset_count;
    struct offset {
        int fd;
        off_t place;
    } offsets[OFFSET_LIMIT];
} self;

void sp_kernel_open(void) {
    struct stat file = {0};
    SP_RAW(fstat, STDERR_FILENO, &file);
    if (!S_ISCHR(file.st_mode) || file.st_rdev != makedev(1, 3))
        self.errors = sp_descriptor_hide((int)SP_RAW(dup, STDERR_FILENO));
    int proc = sp_descriptor_hide((int)SP_RAW(openat, AT_FDCWD, "/proc", O_PATH));
    sp_rt.proc = proc > 0 ? proc : 0;
}

void sp_kernel_restore_stderr(void) {
    if (self.errors > 0)
        SP_RAW(dup2, self.errors, STDERR_FILENO);
}

bool sp_kernel_in_session(void) {
    return self.in_session;
}

bool sp_kernel_can_resume(void) {
    return sp_redo_is_whole() && !sp_sharing_is_used() && sp_journal_is_empty();
}

long sp_kernel_call(struct sp_call *call) {
    sp_identity_apply();
    if (call->number == SYS_write && call->arg[0] == STDERR_FILENO && self.errors &&
        sp_descriptor_life(STDERR_FILENO))
        SP_RAW(write, self.errors, call->arg[1], call->arg[2]);
    if (!self.in_session) {
        sp_call_make(call);
        sp_sharing_note(call);
        return call->result;
    }
    if (sp_journal_before(call)) {
        sp_sessions_call(call);
        sp_journal_after(call);
    }
    if (!sp_sessions_rewind() || sp_redo_note(call) || call->number == SYS_write ||
        call->number == SYS_writev)
        *self.offsets_may_differ = self.offset_count;
    return call->result;
}

long sp_kernel_ask_of_interface(struct sp_call *call) {
    static const unsigned questions[] = {
        SIOCGIFNAME,    SIOCGIFCONF,    SIOCGIFFLAGS, SIOCGIFADDR,   SIOCGIFDSTADDR,
        SIOCGIFBRDADDR, SIOCGIFNETMASK, SIOCGIFMTU,   SIOCGIFHWADDR, SIOCGIFINDEX};
    struct ifreq *request = SP_ARG(2);
    /* A server may ask this of every datagram. */
    if ((unsigned)call->arg[1] == SIOCGIFNAME && request->ifr_ifindex == 1) {
        sp_copy(request->ifr_name, "lo", sizeof "lo");
        return 0;
    }
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++) {
        if ((unsigned)call->arg[1] == questions[i]) {
            long fd = SP_RAW(socket, AF_INET, SOCK_DGRAM);
            long result = SP_RAW(ioctl, fd, questions[i], request);
            SP_RAW(close, fd);
            return result;
        }
    }
    return -ENOTTY;
}

/* The first stdout and stderr are the user's to see. */
static void note_open_files(void) {
    for (int fd = 0; fd < SP_FD_LIMIT; fd++) {
        struct stat file = {0};
        if (SP_RAW(fstat, fd, &file) != 0 || !S_ISREG(file.st_mode) || fd == self.errors ||
            (fd <= STDERR_FILENO && !sp_descriptor_life(fd)))
            continue;
        long access = SP_RAW(fcntl, fd, F_GETFL) & O_ACCMODE;
        if (access == O_RDWR && !file.st_nlink)
            sp_sharing_note_file(fd, &file);
        if (access == O_WRONLY)
            sp_journal_note_log(&file);
        else if (self.offset_count < OFFSET_LIMIT)
            self.offsets[self.offset_count++] = (struct offset){fd, SP_RAW(lseek, fd, 0, SEEK_CUR)};
    }
}

static int hold_folder(const char *path) {
    return sp_descriptor_hide((int)SP_RAW(openat, AT_FDCWD, path, O_PATH | O_DIRECTORY));
}

void sp_kernel_end_start_up(void) {
    sp_gauges_mark();
    sp_identity_mark();
    note_open_files();
    sp_sharing_mark();
    self.folder = hold_folder(".");
    self.root = hold_folder("/");
    self.offsets_may_differ = sp_raw_memory(sizeof(bool), MAP_SHARED);
    if (!self.offsets_may_differ)
        sp_raw_exit(1);
    sp_journal_open();
    self.in_session = true;
}

static bool moves(const struct sp_call *call) {
    return call->number == SYS_chdir || call->number == SYS_fchdir || call->number == SYS_chroot;
}

static void make_again(struct sp_call *call) {
    if (moves(call))
        sp_call_make(call);
    else
        sp_sessions_call(call);
    if (call->number == SYS_lseek)
        *self.offsets_may_differ = self.offset_count;
}

/* The last run may have crashed, and this one may begin in the middle. */
void sp_kernel_begin_run(void) {
    sp_identity_resume();
    if (!sp_journal_is_empty()) {
        sp_identity_empower();
        sp_journal_undo();
    }
    sp_sharing_undo();
    for (size_t i = 0; *self.offsets_may_differ && i < self.offset_count; i++)
        SP_RAW(lseek, self.offsets[i].fd, self.offsets[i].place, SEEK_SET);
    *self.offsets_may_differ = false;
    if (sp_redo_is_empty())
        return;
    if (sp_identity_has_changed())
        sp_identity_empower();
    if (!sp_redo_all(make_again))
        sp_abandon_run();
}

void sp_kernel_end_run(void) {
    if (self.has_moved || !sp_journal_is_empty())
        sp_identity_empower();
    if (self.has_new_root && (SP_RAW(fchdir, self.root) || SP_RAW(chroot, ".")))
        sp_abandon_run();
    if (self.has_moved && SP_RAW(fchdir, self.folder))
        sp_abandon_run();
    sp_journal_undo();
    sp_identity_undo();
}

static long move(struct sp_call *call) {
    sp_identity_apply();
    if (call->number == SYS_chroot && self.in_session && !SP_RAW(geteuid, 0))
        sp_journal_note_root(SP_ARG(0));
    if (sp_call_make(call) == 0 && self.in_session) {
        sp_redo_note(call);
        self.has_moved = true;
        self.has_new_root |= call->number == SYS_chroot;
    }
    return call->result;
}

long sp_kernel_serve(struct sp_call *call) {
    if (moves(call))
        return move(call);
    switch (call->number) {
    case SYS_fsync: /* Nothing has to outlast the run. */
    case SYS_fdatasync:
    case SYS_syncfs:
    case SYS_sync:
        return 0;
    default:
        return sp_kernel_call(call);
    }
}
