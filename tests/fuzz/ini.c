/* The input is a harness's NAME.options. */
#include "sp_job/ini.h"
#include "sp_abi/libfuzzer_flags.h"
#include "sp_base/alloc.h"
#include "sp_base/text_file.h"

#include <assert.h>
#include <string.h>

static const char *visit(void *flags, const char *section, const char *key, const char *value) {
    assert(!strchr(section, '\n') && !strchr(key, '\n') && !strchr(value, '\n'));
    char *setting = xformat("%s=%s", key, value);
    enum sp_flag_fate fate = sp_flags_take(flags, setting);
    free(setting);
    return fate == SP_FLAG_MALFORMED ? "malformed" : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *error = NULL, *text = text_decode(data, size, &error);
    size_t line = 0;
    if (text && ini_parse(text, visit, &(struct sp_flags){0}, &line))
        assert(line >= 1 && line <= size);
    free(text);
    free(error);
    return 0;
}
