/* middle.h: chooses where runs take snapshots on their way, and which one a run goes on from. It
 * goes by the inputs themselves and by what runs cost, so it serves every stage alike. What a
 * snapshot holds is the caller's affair. */
#ifndef SP_RUNTIME_REWIND_MIDDLE_H
#define SP_RUNTIME_REWIND_MIDDLE_H

#include "sp_runtime/rewind/store.h"

void sp_middle_open(void);

/* Chooses where a run of these bytes begins. Returns a tape with no `start` for the very start. */
struct sp_tape sp_middle_choose(const uint8_t *data, uint32_t size, bool whole);

/* Call once the input is set up. Returns whether the run may be saved on its way. `skipped_ns` is
 * the time that the chosen snapshot took to reach. */
bool sp_middle_begin(uint64_t *skipped_ns);

/* At a stop: room for a snapshot, or a tape with no `start`. Then call the second with what was
 * written, or NULL. It sets the next stop, and returns false if there is none. */
struct sp_tape sp_middle_make_room(bool can_save);
bool sp_middle_keep(const struct sp_tape *tape);

/* Of the run under way. It is unsound if it has been cut, and cuts are not known to be safe. */
enum sp_footing sp_middle_footing(void);

/* Call when a run exits. */
void sp_middle_end(void);

#endif
