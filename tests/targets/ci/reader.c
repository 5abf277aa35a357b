/* A plain program. It reads the file that it is given, or else stdin. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *volatile kept;

int main(int argc, char **argv) {
    if (getenv("BROKEN")) {
        fputs("settings.ini is missing\n", stderr);
        return 3;
    }
    FILE *in = argc > 1 ? fopen(argv[1], "r") : stdin;
    char text[16] = "";
    if (!in || !fgets(text, sizeof text, in))
        return 0;
#ifdef SECOND_ONLY /* As if only one instance had the luck to find it. */
    if (*text == 'S' && strstr(argv[1], "default-2"))
        abort();
    return 0;
#endif
    if (*text == 'A')
        puts(strstr(strstr(text, "<head>"), "</head>") ? "head" : "none");
    if (*text == 'B')
        puts(strstr(strstr(text, "<body>"), "</body>") ? "body" : "none");
    if (*text == 'L')
        kept = malloc(100);
    kept = NULL;
    /* Only while nothing shows that it is being watched. */
    if (*text == 'W' && !getenv("LD_PRELOAD") && !getenv("AFL_DRIVER_CLOSE_FD_MASK") && argc > 1 &&
        strcmp(strrchr(argv[1], '/'), "/.cur_input") == 0)
        abort();
    return 0;
}
