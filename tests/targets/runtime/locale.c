/* Aborts unless its locale behaves as in a plain run. It prints the C library's tunables, through a
 * wide stream. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

int main(void) {
    if (MB_CUR_MAX != 1 || !setlocale(LC_ALL, "") || MB_CUR_MAX == 1)
        abort();
    FILE *output = fopen("output", "w");
    if (!output)
        abort();
    fwprintf(output, L"\u00e9 %s", getenv("GLIBC_TUNABLES"));
    return 0;
}
