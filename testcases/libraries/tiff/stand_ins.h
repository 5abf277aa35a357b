/* Included ahead of each of libtiff's own files, so that its tools can run many times in one
 * process: world.c restores their variables and their heap, and catches their exit. */
#pragma clang section data = "tiff_data" bss = "tiff_bss"

#define malloc heap_malloc
#define calloc heap_calloc
#define realloc heap_realloc
#define strdup heap_strdup
#define free heap_free

#define exit world_exit
