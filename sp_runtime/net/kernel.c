#include "sp_runtime/net/kernel.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/descriptors.h"
#include "sp_runtime/net/identity.h"
#include "sp_runtime/net/journal.h"
#include "sp_runtime/rewind/sessions.h"

#include <net/if.h>
#include <sys/ioctl.h>

#define OFFSET_LIMIT 64

static struct {
    bool in_session, has_moved, has_new_root;
    int folder, root; /* Those of start-up's end. */
    /* A fork shares its offsets with the fork server, and so with every later run. */
    bool *offsets_may_differ;
    uint32_t offset_count;
    struct offset {
        int fd;
        off_t place;
    } offsets[OFFSET_LIMIT];
} self;

bool sp_kernel_in_session(void) {
    return self.in_session;
}

bool sp_kernel_is_as_at_start(void) {
    return !self.has_moved && !sp_identity_has_changed();
}

long sp_kernel_call(struct sp_call *call) {
    sp_identity_apply();
    if (!self.in_session)
        return sp_call_make(call);
    if (sp_journal_before(call)) {
        sp_sessions_call(call);
        sp_journal_after(call);
    }
    if (!sp_sessions_rewind())
        *self.offsets_may_differ = true;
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

static void note_offsets(void) {
    for (int fd = 0; fd < SP_FD_LIMIT && self.offset_count < OFFSET_LIMIT; fd++) {
        struct stat file = {0};
        if (SP_RAW(fstat, fd, &file) == 0 && S_ISREG(file.st_mode) &&
            (SP_RAW(fcntl, fd, F_GETFL) & O_ACCMODE) != O_WRONLY)
            self.offsets[self.offset_count++] = (struct offset){fd, SP_RAW(lseek, fd, 0, SEEK_CUR)};
    }
}

static int hold_folder(const char *path) {
    return sp_descriptor_hide((int)SP_RAW(openat, AT_FDCWD, path, O_PATH | O_DIRECTORY));
}

void sp_kernel_end_start_up(void) {
    sp_identity_mark();
    note_offsets();
    self.folder = hold_folder(".");
    self.root = hold_folder("/");
    self.offsets_may_differ = sp_raw_memory(sizeof(bool), MAP_SHARED);
    if (!self.offsets_may_differ)
        sp_raw_exit(1);
    sp_journal_open(sp_descriptor_hide);
    self.in_session = true;
}

void sp_kernel_begin_run(void) {
    sp_journal_undo();
    if (!*self.offsets_may_differ)
        return;
    for (size_t i = 0; i < self.offset_count; i++)
        SP_RAW(lseek, self.offsets[i].fd, self.offsets[i].place, SEEK_SET);
    *self.offsets_may_differ = false;
}

void sp_kernel_end_run(void) {
    if (!sp_kernel_is_as_at_start())
        sp_identity_empower();
    if (self.has_new_root && (SP_RAW(fchdir, self.root) || SP_RAW(chroot, ".")))
        sp_abandon_run();
    if (self.has_moved && SP_RAW(fchdir, self.folder))
        sp_abandon_run();
    sp_identity_undo();
}

static long move(struct sp_call *call) {
    sp_identity_apply();
    if (sp_call_make(call) == 0 && self.in_session) {
        self.has_moved = true;
        self.has_new_root |= call->number == SYS_chroot;
    }
    return call->result;
}

long sp_kernel_serve(struct sp_call *call) {
    switch (call->number) {
    case SYS_chdir:
    case SYS_fchdir:
    case SYS_chroot:
        return move(call);
    case SYS_fsync: /* Nothing has to outlast the run. */
    case SYS_fdatasync:
    case SYS_syncfs:
    case SYS_sync:
        return 0;
    default:
        return sp_kernel_call(call);
    }
}
