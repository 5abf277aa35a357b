/* descriptors.h: which of this process's descriptors are objects. Each of those is also open in the
 * kernel, on /dev/null, so that numbers are given out as they would be on a real network. */
#ifndef SP_RUNTIME_NET_DESCRIPTORS_H
#define SP_RUNTIME_NET_DESCRIPTORS_H

#include "sp_runtime/net/objects.h"

#define SP_FD_LIMIT 1024

void sp_descriptors_simulate(void);

/* NULL for a real one. */
struct sp_object *sp_object_of(long fd);

/* Returns a new descriptor for the object, or a negated errno. Of the flags, O_CLOEXEC and
 * O_NONBLOCK count. Accepts NULL, as from sp_object_new(). */
long sp_descriptor_new(struct sp_object *object, long flags);

/* The same for the result of a call that opened a real one. */
long sp_descriptor_cover(long fd, enum sp_kind kind, long flags);

long sp_descriptor_close(long fd);

/* Changes whenever the number is closed or replaced, and is 0 until then. */
uint32_t sp_descriptor_life(long fd);

/* The events of poll() on a real one. The kernel is not asked again until the second call has
 * been made on it. */
unsigned sp_descriptor_poll_real(int fd);
long sp_descriptor_use_real(struct sp_call *call);

/* Takes over a descriptor of ours, and returns its new number. The server cannot close it. */
int sp_descriptor_hide(int fd);

/* A child has all that this process has; this process has ended. */
void sp_descriptors_share(uint64_t child);
void sp_descriptors_drop_all(void);

long sp_descriptors_serve(struct sp_call *call);

#endif
