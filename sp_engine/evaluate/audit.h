/* audit.h: checks a rewound run against a fresh process. If they differ, it finds out whether the
 * program is simply not repeatable; and if it is, turns off as much of rewinding as is at fault. */
#ifndef SP_ENGINE_EVALUATE_AUDIT_H
#define SP_ENGINE_EVALUATE_AUDIT_H

#include "sp_engine/evaluate/coverage.h"
#include "sp_engine/exec/exec.h"
#include "sp_engine/schedule/clock.h"

enum audit_finding {
    AUDIT_AGREED,
    AUDIT_VARIES, /* Fresh processes differ among themselves. */
    AUDIT_MISLED, /* The rewound run was wrong. */
};

struct audit;

/* Borrows all three. Each crash or timeout that an audit meets goes to `on_fault`. */
struct audit *audit_new(struct executor *executor, struct clock *clock,
                        const struct coverage *coverage, exec_callback *on_fault, void *context);
void audit_free(struct audit *audit); /* Accepts NULL. */

/* Of `claim` it reads the input, outcome, exit code and hits. The executor's batch must be empty.
 */
enum audit_finding audit_check(struct audit *audit, const struct exec_result *claim);

#endif
