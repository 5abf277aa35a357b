/* libc follows nearly every `syscall` with a compare of the result, its negation or a return. The
 * two make room for a jump to a stub, which enters the gate, does the second, and jumps back.
 *
 * Code that jumped straight to the second would land in the middle of our jump. So the stub is
 * placed to make that byte a `hlt`: such a run crashes, and is repeated in a fresh process. */
#include "sp_runtime/rewind/shortcuts.h"

#include "sp_runtime/rewind/layout.h"

#define HALT 0xf4
#define JUMP 0xe9
#define JUMP_SIZE 5

/* Stubs lie in yards, within reach of a jump. */
#define YARD_DISTANCE 0x70000000
#define YARD_BYTES (128 << 10)
#define YARD_LIMIT 8

struct __attribute__((packed, aligned(64))) stub {
    uint8_t load_return[7], load_gate[2];
    uint64_t gate;
    uint8_t jump_to_gate[3];
    uint8_t original[8 + JUMP_SIZE]; /* The two instructions, then a jump back. */
};

static struct {
    uintptr_t yards[YARD_LIMIT];
    size_t count;
    bool forbidden;
} * self;

void sp_shortcuts_open(void) {
    self = sp_store_take(sizeof *self);
}

/* Of `cmp $-4096, %rax`, or with -4095 or %eax; 0 for anything else. */
static size_t compare_size(const uint8_t *code) {
    size_t wide = code[0] == 0x48;
    code += wide;
    bool fits =
        code[0] == 0x3d && code[1] <= 1 && code[2] == 0xf0 && code[3] == 0xff && code[4] == 0xff;
    return fits ? 5 + wide : 0;
}

/* Of `ret`, perhaps after `pop %rbx`, `pop %rbp` or `leave`, if a long `nop` pads it. */
static size_t return_size(const uint8_t *code) {
    size_t pops = code[0] == 0x5b || code[0] == 0x5d || code[0] == 0xc9;
    code += pops;
    bool is_padded = (code[1] == 0x0f && code[2] == 0x1f) ||
                     (code[1] == 0x66 && (code[2] == 0x0f || code[2] == 0x2e || code[2] == 0x90));
    return code[0] == 0xc3 && is_padded ? 1 + pops : 0;
}

/* Of `mov %eax, %edx; neg %edx`, or with another register, where an errno is returned as it is. */
static size_t negation_size(const uint8_t *code) {
    bool fits =
        code[0] == 0x89 && code[1] >> 3 == 0x18 && code[2] == 0xf7 && code[3] == code[1] + 0x18;
    return fits ? 4 : 0;
}

static uintptr_t yard_near(uintptr_t place) {
    for (size_t i = 0; i < self->count; i++)
        if (self->yards[i] - place + INT32_MAX - YARD_BYTES < UINT32_MAX - 2 * YARD_BYTES)
            return self->yards[i];
    if (self->count == YARD_LIMIT)
        return 0;
    return self->yards[self->count++] = (uintptr_t)sp_map_afar(place, YARD_DISTANCE, YARD_BYTES,
                                                               PROT_READ | PROT_EXEC, MAP_PRIVATE);
}

static struct stub *free_stub(uintptr_t place) {
    struct stub *stubs = sp_pointer(yard_near(place));
    for (size_t i = 0; stubs && i < YARD_BYTES / sizeof *stubs; i++)
        if ((uint8_t)(((uintptr_t)&stubs[i] - place - JUMP_SIZE) >> 8) == HALT && !stubs[i].gate)
            return &stubs[i];
    return NULL;
}

static bool write_code(uintptr_t place, const void *code, size_t size) {
    uintptr_t start = sp_page_start(place);
    if (SP_RAW(mprotect, start, place + size - start, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    sp_copy(sp_pointer(place), code, size);
    SP_RAW(mprotect, start, place + size - start, PROT_READ | PROT_EXEC);
    return true;
}

static void put_jump(uint8_t *code, uintptr_t from, uintptr_t to) {
    uint32_t distance = to - from - JUMP_SIZE;
    code[0] = JUMP;
    sp_copy(code + 1, &distance, sizeof distance);
}

void sp_shortcut_make(struct sp_frame *frame) {
    uintptr_t place = frame->resume_at - SP_SYSCALL_SIZE;
    const struct sp_region *region = sp_layout_find(place);
    if (self->forbidden || !region || region->start > place || region->end < place + 8 ||
        region->protection != (PROT_READ | PROT_EXEC) || region->kind != SP_REGION_FILE)
        return;
    const uint8_t *next = sp_pointer(frame->resume_at);
    size_t size = SP_SYSCALL_SIZE + compare_size(next) + return_size(next) + negation_size(next);
    if (size == SP_SYSCALL_SIZE)
        return;

    /* lea after_the_call(%rip), %rcx; movabs $gate, %r11; jmp *%r11 */
    struct stub stub = {
        {0x48, 0x8d, 0x0d, 15}, {0x49, 0xbb}, sp_gate_entrance(), {0x41, 0xff, 0xe3}, {0}};
    uintptr_t home = (uintptr_t)free_stub(place), original = home + offsetof(struct stub, original);
    uint8_t jump[JUMP_SIZE];
    sp_copy(stub.original, sp_pointer(place), size);
    put_jump(stub.original + size, original + size, place + size);
    put_jump(jump, place, home);
    self->forbidden =
        !home || !write_code(home, &stub, sizeof stub) || !write_code(place, jump, sizeof jump);
    if (!self->forbidden)
        frame->resume_at = original + SP_SYSCALL_SIZE;
}

void sp_shortcut_follow(struct sp_frame *frame) {
    const uint8_t *site = sp_pointer(frame->resume_at - SP_SYSCALL_SIZE);
    int32_t distance;
    if (*site != JUMP)
        return;
    sp_copy(&distance, site + 1, sizeof distance);
    frame->resume_at =
        (uintptr_t)site + JUMP_SIZE + distance + offsetof(struct stub, original) + SP_SYSCALL_SIZE;
}
