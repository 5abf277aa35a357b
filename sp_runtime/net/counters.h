/* counters.h: the objects that hold no bytes: eventfd, timerfd, signalfd and /dev/urandom. */
#ifndef SP_RUNTIME_NET_COUNTERS_H
#define SP_RUNTIME_NET_COUNTERS_H

#include "sp_runtime/net/objects.h"

#include <sys/uio.h>

bool sp_counter_is_readable(struct sp_object *object);
long sp_counter_transfer(struct sp_call *call, struct sp_object *object, const struct iovec *piece,
                         bool sends);

long sp_counters_serve(struct sp_call *call);

#endif
