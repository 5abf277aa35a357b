/* shortcuts.h: a trapped call costs a signal, which is several times what the call itself would.
 * So each place that traps is made to jump to the gate instead, if it has the usual form. */
#ifndef SP_RUNTIME_REWIND_SHORTCUTS_H
#define SP_RUNTIME_REWIND_SHORTCUTS_H

#include "sp_runtime/gate/gate.h"

void sp_shortcuts_open(void);

/* Call after the snapshot, with any frame. Where this fails, the place goes on trapping. */
void sp_shortcut_make(struct sp_frame *frame);

/* Mends a frame that was put aside before its place became a shortcut. */
void sp_shortcut_follow(struct sp_frame *frame);

#endif
