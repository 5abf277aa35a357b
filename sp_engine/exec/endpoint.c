#include "sp_engine/exec/endpoint.h"

#include "sp_base/alloc.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char *const names[] = {[SP_TCP] = "tcp:", [SP_UDP] = "udp:", [SP_UNIX] = "unix:"};

static bool parse_place(const char *text, struct sp_endpoint *endpoint) {
    if (endpoint->transport == SP_UNIX)
        return *text && memccpy(endpoint->path, text, 0, sizeof endpoint->path);
    if (strncmp(text, "//", 2) == 0)
        for (const char *at = text; *at; at++)
            text = *at == '/' || *at == ':' ? at + 1 : text;
    char *end;
    unsigned long port = strtoul(text, &end, 10);
    endpoint->port = (uint16_t)port;
    return isdigit((unsigned char)*text) && !*end && port && port <= UINT16_MAX;
}

bool endpoint_parse(const char *text, struct sp_endpoint *endpoint) {
    for (int transport = SP_TCP; transport <= SP_UNIX; transport++) {
        *endpoint = (struct sp_endpoint){.transport = (uint16_t)transport};
        if (strncasecmp(text, names[transport], strlen(names[transport])) == 0 &&
            parse_place(text + strlen(names[transport]), endpoint))
            return true;
    }
    *endpoint = (struct sp_endpoint){0};
    return false;
}

char *endpoint_text(const struct sp_endpoint *endpoint) {
    if (endpoint->transport == SP_UNIX)
        return xformat("unix:%.*s", (int)sizeof endpoint->path - 1, endpoint->path);
    return xformat("%s%u", names[endpoint->transport == SP_UDP ? SP_UDP : SP_TCP], endpoint->port);
}
