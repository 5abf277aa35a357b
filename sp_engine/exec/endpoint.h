/* endpoint.h: the text that names a socket after --net. */
#ifndef SP_ENGINE_EXEC_ENDPOINT_H
#define SP_ENGINE_EXEC_ENDPOINT_H

#include "sp_abi/endpoint.h"

#include <stdbool.h>

#define ENDPOINT_FORMS "tcp:PORT, udp:PORT or unix:PATH"

/* Also reads AFLNet's tcp://ADDRESS/PORT, whose address means nothing here. */
bool endpoint_parse(const char *text, struct sp_endpoint *endpoint);

/* The caller frees it. */
char *endpoint_text(const struct sp_endpoint *endpoint);

#endif
