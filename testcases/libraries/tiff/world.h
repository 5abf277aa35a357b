/* world.h: the files, memory and exit of libtiff and its tools, all within this process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Starts afresh. Whatever name is opened for reading, these are its bytes. */
void world_begin(const uint8_t *image, size_t size);

/* Calls a tool's main, and returns when it ends in any way. */
void world_run(int (*tool)(int, char **), int argc, char **argv);
