/* director.h: decides what happens next once all of the server waits: time passes, the session's
 * next event is given, or the run is over. */
#ifndef SP_RUNTIME_NET_DIRECTOR_H
#define SP_RUNTIME_NET_DIRECTOR_H

#include "sp_runtime/net/serve.h"

enum sp_cue {
    SP_GO_ON,
    SP_READY, /* Start-up is over, and this process is the one that takes sessions. */
    /* These two come only in the root. */
    SP_OVER,
    SP_AGAIN, /* With real forks. */
    SP_DEAF,  /* The server will never listen again, to anybody or to one of its clients. */
};

void sp_director_open(void);
enum sp_cue sp_director_step(void);

/* After SP_DEAF: the id of the thread of this process that should have listened, or 0. */
int sp_director_culprit(void);

#endif
