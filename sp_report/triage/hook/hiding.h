/* hiding.h: the hook's own part of the environment. */
#ifndef SP_REPORT_TRIAGE_HOOK_HIDING_H
#define SP_REPORT_TRIAGE_HOOK_HIDING_H

/* Returns the value of HOOK_FILE_VARIABLE, or NULL, and hides the hook as hook.h describes. */
const char *take_variables(void);

#endif
