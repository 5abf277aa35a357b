/* link.h: what afl-sp adds to a link: the runtime, the driver and what they need. */
#ifndef LLVM_MODE_WRAPPER_LINK_H
#define LLVM_MODE_WRAPPER_LINK_H

#include "llvm_mode/wrapper/request.h"
#include "llvm_mode/wrapper/target.h"

/* Adds the flags that follow the user's own, for a program or a shared library. */
void link_add_flags(const struct request *request, const struct toolchain *toolchain,
                    const struct target *target, struct words *flags);

#endif
