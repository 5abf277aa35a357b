#include "sp_runtime/rewind/keeper.h"

#include "sp_abi/futex.h"
#include "sp_runtime/gate/actions.h"
#include "sp_runtime/rewind/call.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define PATIENCE_NS 20000000

static struct {
    long pid, parent;
    uint32_t asked, answered; /* Futexes. */
    const uintptr_t *pages;
    size_t count;
    uint8_t *copies;
    _Alignas(16) uint8_t stack[SP_PAGE_SIZE];
} * self;

void sp_keeper_open(void) {
    self = sp_store_take(sizeof *self);
}

static _Noreturn void keep(void) {
    sp_mask_set(UINT64_MAX);
    SP_RAW(prctl, PR_SET_PDEATHSIG, SIGKILL);
    while (SP_RAW(getppid, 0) == self->parent) {
        uint32_t asked = sp_futex_read(&self->asked);
        if (asked != self->answered) {
            for (size_t i = 0; i < self->count; i++)
                sp_copy(self->copies + i * SP_PAGE_SIZE, sp_pointer(self->pages[i]), SP_PAGE_SIZE);
            sp_futex_post(&self->answered, asked);
        }
        sp_futex_wait(&self->asked, asked, NULL);
    }
    sp_raw_exit(0);
}

/* With no signal for its end, a child is hidden from wait(). It shares our descriptors, so that it
 * keeps no file open that the target has closed. */
bool sp_keeper_start(void) {
    sp_keeper_stop();
    self->parent = SP_RAW(getpid, 0);
    long pid = sp_clone_onto(CLONE_FILES, self->stack + sizeof self->stack, keep);
    self->pid = pid;
    return pid > 0;
}

void sp_keeper_stop(void) {
    if (self->pid > 0) {
        SP_RAW(kill, self->pid, SIGKILL);
        SP_RAW(wait4, self->pid, NULL, __WCLONE);
    }
    self->pid = 0;
}

bool sp_keeper_fetch(const uintptr_t *pages, size_t count, uint8_t *copies) {
    self->pages = pages;
    self->count = count;
    self->copies = copies;
    uint32_t before = self->asked;
    sp_futex_post(&self->asked, before + 1);
    while (self->pid > 0) {
        sp_futex_wait(&self->answered, before, &(struct timespec){0, PATIENCE_NS});
        if (sp_futex_read(&self->answered) != before)
            return true;
        if (SP_RAW(wait4, self->pid, NULL, __WCLONE | WNOHANG) != 0)
            self->pid = 0;
    }
    return false;
}
