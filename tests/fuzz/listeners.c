/* The input is a row of one of the kernel's tables of sockets, in which a server chooses the path.
 */
#include "sp_report/live/listeners.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *row = strndup((const char *)data, size);
    struct listener listener;
    for (enum sp_transport transport = SP_TCP; transport <= SP_UNIX; transport++)
        if (listener_parse(row, transport, &listener))
            assert(listener.address.size <= sizeof listener.address.local &&
                   memchr(listener.endpoint.path, 0, sizeof listener.endpoint.path) &&
                   listener_is_at(&listener, &listener.endpoint));
    free(row);
    return 0;
}
