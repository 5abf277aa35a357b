/* Aborts unless its locale behaves as in a plain run. It prints whether the locale's files were
 * mapped before it asked for them, and the C library's tunables, through a wide stream. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static int has_locale_files(void) {
    char line[4096];
    int found = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof line, maps))
        found |= strstr(line, "/locale/") != NULL;
    return found;
}

int main(void) {
    int early = has_locale_files();
    if (MB_CUR_MAX != 1 || !setlocale(LC_ALL, "") || MB_CUR_MAX == 1)
        abort();
    FILE *output = fopen("output", "w");
    if (!output)
        abort();
    fwprintf(output, L"%d \u00e9 %s", early, getenv("GLIBC_TUNABLES"));
    return 0;
}
