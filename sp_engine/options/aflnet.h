/* aflnet.h: turns a command for AFLNet into ours. Many of its flags mean something else to AFL++,
 * and so to us, so such a command is never run as it is. */
#ifndef SP_ENGINE_OPTIONS_AFLNET_H
#define SP_ENGINE_OPTIONS_AFLNET_H

/* NULL unless the command has -N with an address. The caller frees it. */
char *aflnet_advice(char *const *argv);

#endif
