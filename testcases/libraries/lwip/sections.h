/* Included ahead of each of lwIP's own files. It gathers the stack's variables, pools included, in
 * two sections, which host.c saves and restores. */
#pragma clang section data = "lwip_data" bss = "lwip_bss"
