/* help.h: the option table as text for people. */
#ifndef SP_ENGINE_OPTIONS_HELP_H
#define SP_ENGINE_OPTIONS_HELP_H

#include "sp_engine/options/options.h"

/* Prints the usage, the help, the manual page or the version on stdout. */
void help_print(enum options_request request);

#endif
