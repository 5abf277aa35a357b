/* json.h: Jansson, and a way to give it text that may not be UTF-8. */
#ifndef SP_BASE_JSON_H
#define SP_BASE_JSON_H

#include "sp_base/alloc.h"
#include "sp_base/escape.h"

#include <jansson.h>

/* NULL gives the empty string. */
static inline json_t *json_text(const char *text) {
    char *clean = escape_to_utf8(text ? text : "");
    json_t *string = must(json_string(clean));
    free(clean);
    return string;
}

#endif
