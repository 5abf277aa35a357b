/* world.h: the broker's memory, network, clock and entropy, all within this process. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* Remembers the broker's variables and heap as they are now. */
void world_save(void);

/* Puts those back, and with them the clock and the entropy. */
void world_restore(void);

/* The broker's next reads get these bytes, whichever connection it reads. */
void world_deliver(const uint8_t *bytes, size_t count);
size_t world_unread(void);

/* Returns the new time. */
time_t world_wait(unsigned seconds);
