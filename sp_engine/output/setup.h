/* setup.h: the files that tell how an instance was started. */
#ifndef SP_ENGINE_OUTPUT_SETUP_H
#define SP_ENGINE_OUTPUT_SETUP_H

#include "sp_engine/options/options.h"

/* cmdline and fuzzer_setup. */
void setup_write(const char *dir, const struct options *options);

/* crashes/README.txt. */
void setup_write_crash_readme(const char *dir, const struct options *options);

#endif
