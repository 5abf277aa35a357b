/* files.h: the system calls that name a file or a descriptor. See calls.h for the rules. */
#ifndef SP_RUNTIME_REWIND_FILES_H
#define SP_RUNTIME_REWIND_FILES_H

#include "sp_runtime/rewind/call.h"

/* Refuses any other call. */
enum sp_verdict sp_files_serve(struct sp_call *call, uintptr_t stack, bool has_snapshot);

/* Readies the file behind a call of mmap(), which may go on if this returns SP_SERVED. */
enum sp_verdict sp_files_before_mapping(const struct sp_call *call, bool has_snapshot);

#endif
