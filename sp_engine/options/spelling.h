/* spelling.h: notes on mistyped AFL_SP_ variables, which would otherwise be
 * ignored in silence. */
#ifndef SP_ENGINE_OPTIONS_SPELLING_H
#define SP_ENGINE_OPTIONS_SPELLING_H

/* For a name that is not in the option table: a note for the caller to free, or
 * NULL if the name is none of afl-fuzz's business. */
char *spelling_note(const char *name);

#endif
