/* polling.h: select(), poll() and epoll. */
#ifndef SP_RUNTIME_NET_POLLING_H
#define SP_RUNTIME_NET_POLLING_H

#include "sp_runtime/net/serve.h"

void sp_polling_open(void);
long sp_polling_serve(struct sp_call *call);

#endif
