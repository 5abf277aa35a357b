/* companions.h: the files that OSS-Fuzz keeps beside a harness: NAME.options, NAME.dict and
 * NAME_seed_corpus.zip. */
#ifndef SP_JOB_COMPANIONS_H
#define SP_JOB_COMPANIONS_H

#include "sp_engine/options/options.h"

/* What the changed options borrow. */
struct companions {
    struct names texts;
    char *seed_dir;
};

/* Takes from those files whatever the user has not set. `options` may be a shallow copy: nothing
 * that it points to is changed. Variables go into this process's environment, so call it in the
 * process that will fuzz that harness. A file that cannot be used ends the program through die().
 */
struct companions companions_apply(struct options *options);
void companions_free(struct companions *companions);

#endif
