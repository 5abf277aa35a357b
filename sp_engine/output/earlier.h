/* earlier.h: what becomes of a run that the folder already holds. Every step is
 * a rename, so a kill at any point loses nothing. */
#ifndef SP_ENGINE_OUTPUT_EARLIER_H
#define SP_ENGINE_OUTPUT_EARLIER_H

#include "sp_engine/options/options.h"

#define EARLIER_DIR "earlier"

/* Returns true if there is a run to continue. One that is not to be continued is
 * moved under earlier/. Dies if the options ask for what cannot be done. */
bool earlier_settle(const char *dir, const struct options *options);

/* Moves one entry of `from_dir` that is in the way to a new folder under earlier/. */
void earlier_put_away(const char *dir, const char *from_dir, const char *name);

/* Whether a seed folder is the instance's folder `dir`, or its queue. */
bool earlier_is_queue(const char *dir, const char *seeds);

#endif
