/* process.h: afl-fuzz's dealings with whoever started it. */
#ifndef SP_ENGINE_HOST_PROCESS_H
#define SP_ENGINE_HOST_PROCESS_H

#include <stdint.h>
#include <sys/types.h>

/* Makes a closed stdout, a broken pipe and a file size limit into plain errors.
 * Call it before any file is opened. */
void process_prepare(void);

/* Like fork(), but the child gets `signal` when this process ends, however it
 * ends. Dies on failure. */
pid_t process_fork_tied(int signal);

/* Waits for the child, which gets SIGTERM if a signal asks this process to stop. Returns its wait
 * status. */
int process_wait_passing_stop(pid_t child);

/* Runs the command of -I with the crash's path as $1, and waits for it. It is killed
 * after a minute, or a moment after a stop signal or the campaign's end. */
void process_run_crash_command(const char *command, const char *crash_path, uint64_t end_ns);

#endif
