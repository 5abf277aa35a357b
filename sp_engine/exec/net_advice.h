/* net_advice.h: what to tell a user whose server does not fit the command. Where the cure is known,
 * the advice gives the whole command. */
#ifndef SP_ENGINE_EXEC_NET_ADVICE_H
#define SP_ENGINE_EXEC_NET_ADVICE_H

#include "sp_engine/exec/program.h"

/* A copy of the target's report with all in bounds. */
struct sp_net_report net_advice_check(const struct sp_net_report *report);

/* Replaces `known` with such a copy, but keeps what has been learnt of the server's ways. The
 * target's own report begins empty at each start. */
void net_advice_update(struct sp_net_report *known, const struct sp_net_report *report);

/* For a target that was given no --net. The caller frees it; NULL if it is no server. */
char *net_advice_suggest(const struct exec_config *config, const struct sp_net_report *report);

/* Dies, unless the network has no part in a failure to start. */
void net_advice_explain_failure(const struct exec_config *config,
                                const struct sp_net_report *report, bool stalled);

_Noreturn void net_advice_refuse_build(const struct exec_config *config,
                                       const struct program *program);

/* Notes on a start that went well. */
void net_advice_tell(const struct sp_net_report *report);

#endif
