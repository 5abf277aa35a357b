/* native.h: the backend for targets built by afl-sp-cc, which run whole batches.
 * It turns their answers into results, and recovers from whatever they do. */
#ifndef SP_ENGINE_EXEC_NATIVE_H
#define SP_ENGINE_EXEC_NATIVE_H

#include "sp_engine/exec/job.h"
#include "sp_engine/exec/link.h"
#include "sp_engine/exec/rewinding.h"

struct native;

/* Starts the target and keeps `info`, which is borrowed, up to date. Returns NULL
 * if keep_going() said no, or if a program that does not look like ours is not. */
struct native *native_open(struct link link, struct exec_info *info);
void native_close(struct native *native); /* Accepts NULL. */

struct rewinding *native_rewinding(struct native *native);

void native_restart(struct native *native);
void native_run(struct native *native, struct job *job);

#endif
