/* Built without instrumentation, so that no fuzzer learns anything from it. */
#include "chip.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../section.h"
#include "tally.h"

/* The few declarations that we need, so that this file can be checked without the library. */
struct callbacks {
    int size;
    uint32_t (*nvram_init)(void);
    uint32_t (*nvram_load)(unsigned char **data, uint32_t *size, uint32_t tpm, const char *name);
    uint32_t (*nvram_store)(const unsigned char *data, uint32_t size, uint32_t tpm,
                            const char *name);
    void *unused[4];
};
enum { VERSION_2 = 1, NOTHING_STORED = 0x800 };
uint32_t TPMLIB_ChooseTPMVersion(int version);
uint32_t TPMLIB_RegisterCallbacks(struct callbacks *callbacks);
uint32_t TPMLIB_MainInit(void);
uint32_t TPMLIB_Process(unsigned char **response, uint32_t *size, uint32_t *capacity,
                        unsigned char *command, uint32_t command_size);
void ExpDCacheFree(void);

/* Present in the builds on the state meter; the second, which calls the first, if hinted. */
__attribute__((weak)) void meter_command(unsigned value);
__attribute__((weak)) void hint_command(unsigned value);

extern char __start_tpm_data[], __stop_tpm_data[], __start_tpm_bss[], __stop_tpm_bss[];

static struct section data, bss;
static unsigned char *request_room;
static uint64_t entropy;

int chip_entropy(unsigned char *bytes, int count) {
    for (int i = 0; i < count; i++) {
        entropy = entropy * 6364136223846793005u + 1;
        bytes[i] = entropy >> 56;
    }
    return 1;
}

int chip_clock(clockid_t clock, struct timespec *now) {
    (void)clock;
    *now = (struct timespec){.tv_sec = 1};
    return 0;
}

static uint32_t load_nothing(unsigned char **data, uint32_t *size, uint32_t tpm, const char *name) {
    (void)data, (void)size, (void)tpm, (void)name;
    return NOTHING_STORED;
}

static uint32_t store_nothing(const unsigned char *data, uint32_t size, uint32_t tpm,
                              const char *name) {
    (void)data, (void)size, (void)tpm, (void)name;
    return 0;
}

static bool process(const uint8_t *command, uint32_t size) {
    static unsigned char *response;
    static uint32_t capacity;
    uint32_t length = 0;
    /* The library decrypts parameters in place. ASan sees if it goes past the end of the block. */
    unsigned char *request = memcpy(request_room + MAX_COMMAND_SIZE - size, command, size);
    return TPMLIB_Process(&response, &length, &capacity, request, size) == 0 &&
           length >= HEADER_SIZE && big_endian(response + CODE_AT) == 0;
}

static void require(bool holds, const char *step) {
    if (!holds) {
        fprintf(stderr, "the TPM could not be set up: %s failed\n", step);
        exit(1);
    }
}

/* Runs before any fork server starts, so that a fresh child does not pay for it. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    static const uint8_t startup[] = {0x80, 1, 0, 0, 0, 12, 0, 0, 1, 0x44, 0, 0};
    static const uint8_t full_self_test[] = {0x80, 1, 0, 0, 0, 11, 0, 0, 1, 0x43, 1};
    struct callbacks callbacks = {
        .size = sizeof callbacks, .nvram_load = load_nothing, .nvram_store = store_nothing};
    (void)argc, (void)argv;

    request_room = malloc(MAX_COMMAND_SIZE);
    require(request_room, "malloc");
    require(TPMLIB_ChooseTPMVersion(VERSION_2) == 0, "TPMLIB_ChooseTPMVersion");
    require(TPMLIB_RegisterCallbacks(&callbacks) == 0, "TPMLIB_RegisterCallbacks");
    require(TPMLIB_MainInit() == 0, "TPMLIB_MainInit");
    require(process(startup, sizeof startup), "TPM2_Startup");
    /* Otherwise each input would test every algorithm that it uses, at its first use. */
    require(process(full_self_test, sizeof full_self_test), "TPM2_SelfTest");

    ExpDCacheFree();
    data = section_save(__start_tpm_data, __stop_tpm_data);
    bss = section_save(__start_tpm_bss, __stop_tpm_bss);
    tally_open();
    return 0;
}

void chip_reset(void) {
    ExpDCacheFree(); /* The only heap memory that the library's variables hold. */
    section_restore(&data);
    section_restore(&bss);
    entropy = 0;
    tally_input();
}

bool chip_execute(const uint8_t *command, uint32_t size) {
    bool succeeded = process(command, size);
    if (succeeded)
        tally_success(big_endian(command + CODE_AT), size);
    else
        tally_failure();
    if (succeeded && meter_command)
        (hint_command ? hint_command : meter_command)(big_endian(command + CODE_AT));
    return succeeded;
}
