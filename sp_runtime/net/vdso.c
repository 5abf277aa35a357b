#include "sp_runtime/net/vdso.h"

#include "sp_runtime/net/serve.h"

#include <elf.h>
#include <sys/auxv.h>

/* movabs $function, %rax; jmp *%rax. Functions are aligned to 16 bytes, so each has the room. */
struct __attribute__((packed)) jump {
    uint8_t load[2];
    void (*function)(void);
    uint8_t go[2];
};

static void replace(uint8_t *image, const Elf64_Shdr *sections, const Elf64_Shdr *table,
                    const struct sp_stand_in *stand_in) {
    const Elf64_Sym *symbols = (const Elf64_Sym *)(image + table->sh_offset);
    const char *names = (const char *)image + sections[table->sh_link].sh_offset;
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbol;
         symbol++) {
        if (!sp_same_text(names + symbol->st_name, stand_in->name))
            continue;
        const Elf64_Shdr *code = &sections[symbol->st_shndx];
        *(struct jump *)(image + code->sh_offset + symbol->st_value - code->sh_addr) =
            (struct jump){{0x48, 0xb8}, stand_in->function, {0xff, 0xe0}};
    }
}

bool sp_vdso_replace(const struct sp_stand_in *stand_ins) {
    Elf64_Ehdr *head = sp_pointer(getauxval(AT_SYSINFO_EHDR));
    if (!head)
        return true;
    uint8_t *image = (uint8_t *)head;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + head->e_shoff);
    /* The mapping cannot be split, and it ends with the sections' headers. */
    size_t size = head->e_shoff + head->e_shnum * sizeof *sections;
    if (SP_RAW(mprotect, image, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    for (const Elf64_Shdr *table = sections; table < sections + head->e_shnum; table++)
        for (size_t i = 0; table->sh_type == SHT_DYNSYM && stand_ins[i].name; i++)
            replace(image, sections, table, &stand_ins[i]);
    return SP_RAW(mprotect, image, size, PROT_READ | PROT_EXEC) == 0;
}
