#include "sp_runtime/net/identity.h"

#include <sys/prctl.h>

#define GROUP_LIMIT 64
#define KEEP UINT32_MAX

struct ids {
    uint32_t real, effective, saved;
};

struct identity {
    struct ids user, group;
    uint32_t group_count, groups[GROUP_LIMIT];
};

static struct {
    bool began_as_root, is_stale, must_mend, has_changed;
    struct identity now, applied, marked;
} self;

void sp_identity_open(void) {
    struct identity *now = &self.now;
    SP_RAW(getresuid, &now->user.real, &now->user.effective, &now->user.saved);
    SP_RAW(getresgid, &now->group.real, &now->group.effective, &now->group.saved);
    long count = SP_RAW(getgroups, GROUP_LIMIT, now->groups);
    now->group_count = count > 0 ? (uint32_t)count : 0;
    self.began_as_root = !now->user.real && !now->user.effective;
    sp_copy(&self.applied, now, sizeof *now);
}

/* The kernel forgets these two whenever the effective user or group changes. */
static void mend_settings(void) {
    SP_RAW(prctl, PR_SET_PDEATHSIG, SIGKILL);
    SP_RAW(prctl, PR_SET_DUMPABLE, true);
}

void sp_identity_empower(void) {
    if (!self.began_as_root || !self.applied.user.effective)
        return;
    SP_RAW(setresuid, -1, 0, -1);
    self.applied.user.effective = 0;
    self.is_stale = self.must_mend = true;
}

void sp_identity_apply(void) {
    const struct identity *now = &self.now, *applied = &self.applied;
    if (!self.is_stale)
        return;
    bool has_other_groups = !sp_same_bytes(&now->group_count, &applied->group_count,
                                           (1 + now->group_count) * sizeof *now->groups);
    bool has_other_group = now->group.effective != applied->group.effective;
    bool differs = has_other_group || now->user.effective != applied->user.effective;
    if (differs || has_other_groups)
        sp_identity_empower();
    if (has_other_groups)
        SP_RAW(setgroups, now->group_count, now->groups);
    if (has_other_group)
        SP_RAW(setresgid, -1, now->group.effective, -1);
    if (now->user.effective != applied->user.effective)
        SP_RAW(setresuid, -1, now->user.effective, -1);
    if (differs || self.must_mend)
        mend_settings();
    sp_copy(&self.applied, now, sizeof *now);
    self.is_stale = self.must_mend = false;
}

void sp_identity_make_real(void) {
    const struct identity *now = &self.now;
    sp_identity_apply();
    sp_identity_empower();
    SP_RAW(setresgid, now->group.real, now->group.effective, now->group.saved);
    SP_RAW(setresuid, now->user.real, now->user.effective, now->user.saved);
}

void sp_identity_mark(void) {
    sp_identity_apply();
    sp_copy(&self.marked, &self.now, sizeof self.now);
    self.has_changed = false;
}

bool sp_identity_has_changed(void) {
    return self.has_changed;
}

void sp_identity_undo(void) {
    if (self.has_changed) {
        sp_copy(&self.now, &self.marked, sizeof self.now);
        self.is_stale = true;
    }
    sp_identity_apply();
}

void sp_identity_resume(void) {
    if (!self.has_changed)
        return;
    sp_copy(&self.applied, &self.marked, sizeof self.applied);
    self.is_stale = true;
}

static bool is_privileged(void) {
    return self.began_as_root && !self.now.user.effective;
}

static bool may_take(const struct ids *ids, uint32_t id) {
    return id == KEEP || is_privileged() || id == ids->real || id == ids->effective ||
           id == ids->saved;
}

static long set_all(struct ids *ids, uint32_t real, uint32_t effective, uint32_t saved) {
    if (!may_take(ids, real) || !may_take(ids, effective) || !may_take(ids, saved))
        return -EPERM;
    *ids = (struct ids){real == KEEP ? ids->real : real,
                        effective == KEEP ? ids->effective : effective,
                        saved == KEEP ? ids->saved : saved};
    self.is_stale = self.has_changed = self.began_as_root;
    return 0;
}

static long set_one(struct ids *ids, uint32_t id) {
    return is_privileged() ? set_all(ids, id, id, id) : set_all(ids, KEEP, id, KEEP);
}

static long set_two(struct ids *ids, uint32_t real, uint32_t effective) {
    bool saves = real != KEEP || (effective != KEEP && effective != ids->real);
    return set_all(ids, real, effective,
                   !saves              ? KEEP
                   : effective == KEEP ? ids->effective
                                       : effective);
}

static long set_groups(size_t count, const uint32_t *groups) {
    if (!is_privileged())
        return -EPERM;
    sp_copy(self.now.groups, groups, sp_least(count, GROUP_LIMIT) * sizeof *groups);
    self.now.group_count = sp_least(count, GROUP_LIMIT);
    self.is_stale = self.has_changed = true;
    return 0;
}

static long get_groups(size_t room, uint32_t *groups) {
    if (room && room < self.now.group_count)
        return -EINVAL;
    sp_copy(groups, self.now.groups, room ? self.now.group_count * sizeof *groups : 0);
    return self.now.group_count;
}

static long get_all(const struct ids *ids, const struct sp_call *call) {
    *(uint32_t *)SP_ARG(0) = ids->real;
    *(uint32_t *)SP_ARG(1) = ids->effective;
    *(uint32_t *)SP_ARG(2) = ids->saved;
    return 0;
}

long sp_identity_serve(struct sp_call *call) {
    struct ids *user = &self.now.user, *group = &self.now.group;
    uint32_t first = call->arg[0], second = call->arg[1];
    switch (call->number) {
    case SYS_getuid:
        return user->real;
    case SYS_geteuid:
    case SYS_setfsuid:
        return user->effective;
    case SYS_getgid:
        return group->real;
    case SYS_getegid:
    case SYS_setfsgid:
        return group->effective;
    case SYS_getresuid:
    case SYS_getresgid:
        return get_all(call->number == SYS_getresuid ? user : group, call);
    case SYS_setuid:
    case SYS_setgid:
        return set_one(call->number == SYS_setuid ? user : group, first);
    case SYS_setreuid:
    case SYS_setregid:
        return set_two(call->number == SYS_setreuid ? user : group, first, second);
    case SYS_setresuid:
    case SYS_setresgid:
        return set_all(call->number == SYS_setresuid ? user : group, first, second, call->arg[2]);
    case SYS_setgroups:
        return set_groups(first, SP_ARG(1));
    case SYS_getgroups:
        return get_groups(first, SP_ARG(1));
    default:
        return SP_NOT_MINE;
    }
}
