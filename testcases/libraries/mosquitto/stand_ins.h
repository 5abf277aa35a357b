/* Included ahead of each of mosquitto's own files. It gathers the broker's variables in two
 * sections, which world.c saves and restores, and sends its calls of the system there. */
#pragma clang section data = "broker_data" bss = "broker_bss"

#define main broker_main

#define malloc heap_malloc
#define calloc heap_calloc
#define realloc heap_realloc
#define strdup heap_strdup
#define free heap_free

#define socket world_socket
#define getpeername world_getpeername
#define read world_read
#define write world_write
#define close world_close

#define time world_time
#define clock_gettime world_clock_gettime
#define getrandom world_getrandom
#define random world_random
