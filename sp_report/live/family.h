/* family.h: a program that runs as it would without us, with all the processes that it starts. We
 * adopt those that daemonise, and trace them all where that is allowed: a server reaps its own
 * children, and would hide their crashes. The caller must have no other children meanwhile. */
#ifndef SP_REPORT_LIVE_FAMILY_H
#define SP_REPORT_LIVE_FAMILY_H

#include "sp_engine/exec/exec.h"
#include "sp_report/live/listeners.h"

#include <sys/types.h>

struct family_news {
    bool is_traced;
    bool has_crashed;
    int signal;     /* Of the first crash; 0 if an exit code made it one. */
    int fault;      /* The latest signal of a fault, though a handler may be at work on it. */
    bool is_gone;   /* Every process has ended, */
    int end_status; /* and the last with this wait status. */
};

/* In rising order. */
enum activity { ACTIVITY_WAITS, ACTIVITY_SLEEPS, ACTIVITY_WORKS };

struct family;

/* Told of a connect() to an IP address before it is made, where the machine allows that. */
typedef void dial_callback(void *context, const struct address *address);

/* Borrows `config`. What the program prints goes to its `error_path`. Dies if it cannot start. */
struct family *family_start(const struct exec_config *config, dial_callback *on_dial,
                            void *context);

/* Ends every process, and frees the family. */
void family_end(struct family *family);

/* Call often: a traced process stands still at each fork and signal until then. */
const struct family_news *family_tend(struct family *family);

/* What the most active of its threads is doing. */
enum activity family_activity(struct family *family);

/* Whether one of its processes has the socket open. */
bool family_has_socket(struct family *family, unsigned long inode);

/* Signals a thread that is at work, if there is one. */
void family_interrupt(struct family *family, int signal);

#endif
