#include "sp_report/explain/explain.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"
#include "sp_engine/output/disk.h"

#include <ctype.h>

/* Names come from the target, so they may not steer the path. The place tells
 * apart the variables of one name. */
static char *file_name(const struct found_variable *variable, int64_t value) {
    char *name = xformat("%.100s@%.90s:%u=%s", variable->name, basename(variable->place.file),
                         variable->place.line, numeral_of(variable, value).text);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr("._-@=:", *at)))
            *at = '_';
    return name;
}

size_t explain_inputs(const char *dir, const struct findings *findings, const char *pattern) {
    if (!dir_make(dir))
        disk_fail("create", dir, "");
    size_t count = 0;
    for (size_t i = 0; i < findings->variables.count; i++) {
        const struct found_variable *variable = findings->variables.items[i];
        for (size_t k = 0; variable_matches(variable, pattern) && k < variable->sighting_count;
             k++) {
            const struct sighting *sighting = &variable->sightings[k];
            if (!sighting->input)
                continue;
            char *name = file_name(variable, sighting->value);
            disk_replace(dir, name, (struct bytes){sighting->input, sighting->input_size});
            free(name);
            count++;
        }
    }
    return count;
}
