/* cache.h: keeping ccache right. It knows a compilation by its command line and its sources, and
 * sees none of our variables, lists and plugins, nor which clang we run. */
#ifndef LLVM_MODE_WRAPPER_CACHE_H
#define LLVM_MODE_WRAPPER_CACHE_H

#include "llvm_mode/wrapper/request.h"
#include "llvm_mode/wrapper/toolchain.h"

/* If ccache has started us, adds the flags that make it tell this build from any other. */
void cache_add_flags(const struct request *request, const struct toolchain *toolchain,
                     struct words *flags);

/* Stops a ccache that poses as the clang we are about to run from caching. */
void cache_disable_behind(void);

#endif
