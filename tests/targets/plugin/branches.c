/* Each letter of "abcdefgh" takes a path of its own. A number says how often to loop. */
#include <stdlib.h>

volatile int result;

static int look_up(char letter) {
    switch (letter) {
    case 'a':
        return 17;
    case 'b':
        return 4;
    case 'c':
        return 99;
    case 'd':
        return 23;
    default:
        return 0;
    }
}

void subject(const char *text) {
    int value = look_up(*text);
    if (*text == 'e')
        value += result;
    if (*text > 'f')
        result = *text == 'g' ? result * 3 : value;
    result = value;
#pragma clang loop unroll(disable)
    for (long rounds = strtol(text, NULL, 10); rounds > 0; rounds--)
        result = 1;
}
