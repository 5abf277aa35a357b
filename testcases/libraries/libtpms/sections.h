/* Included ahead of each of libtpms's own files. It gathers the library's variables in two
 * sections, which chip.c saves and restores; those that a fuzzer's compiler adds stay outside. */
#pragma clang section data = "tpm_data" bss = "tpm_bss"

/* An input must do the same on every run. */
#define RAND_bytes chip_entropy
#define clock_gettime chip_clock
