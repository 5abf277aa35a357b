/* rewinding.h: decides, command by command, whether the target is rewound or forked. It goes by
 * counts, not by time, so that a campaign under -s and -E repeats. */
#ifndef SP_ENGINE_EXEC_REWINDING_H
#define SP_ENGINE_EXEC_REWINDING_H

#include "sp_abi/shared.h"
#include "sp_engine/exec/exec.h"

struct rewinding {
    enum rewind_setting setting;
    struct exec_info *info;
    struct sp_rewinding last; /* The target's counts, as last seen. */
    int64_t credit;           /* In forks saved. */
    uint64_t rest, next_rest; /* In fresh runs, before rewinding is tried again. */
    uint32_t false_crashes;
    bool told_why_not;
};

/* Keeps what `info`, which is borrowed, says of rewinding up to date. */
struct rewinding rewinding_start(enum rewind_setting setting, struct exec_info *info);

/* The flags for a command whose inputs could be rewound. */
uint32_t rewinding_flags(const struct rewinding *rewinding);

/* Call after each command. `counts` are the target's, and unchecked. */
void rewinding_account(struct rewinding *rewinding, struct sp_rewinding *counts, uint32_t runs);

/* The fuzzer has asked for a new process, whose cost is then no fault of the target's. */
void rewinding_excuse_birth(struct rewinding *rewinding);

/* A rewound run crashed, and fresh ones would not. */
void rewinding_count_false_crash(struct rewinding *rewinding);

void rewinding_limit(struct rewinding *rewinding, enum rewind_setting most);

#endif
