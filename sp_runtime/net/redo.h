/* redo.h: the calls by which a session has changed what the kernel keeps for the process: its open
 * files and their offsets, its folders and its umask. The list lies in memory that is rewound, so a
 * snapshot from the middle of a session has its own, and a run that goes on from there makes those
 * calls again. What is in the files is the journal's affair. */
#ifndef SP_RUNTIME_NET_REDO_H
#define SP_RUNTIME_NET_REDO_H

#include "sp_runtime/net/serve.h"

/* Call after each call of a session's that went to the kernel. Returns whether it moved an offset.
 */
bool sp_redo_note(const struct sp_call *call);

/* Whether all could be noted. */
bool sp_redo_is_whole(void);
bool sp_redo_is_empty(void);

/* Has `make` make each call. Returns false if one had another result than before. */
bool sp_redo_all(void (*make)(struct sp_call *call));

#endif
