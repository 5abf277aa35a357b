#include "count.h"

#include <stdlib.h>

/* Aborts at a "!" inside three brackets. */
int count_depth(const uint8_t *text, size_t size) {
    int depth = 0, deepest = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '(')
            depth++;
        else if (text[i] == ')' && depth > 0)
            depth--;
        else if (text[i] == '!' && depth == 3)
            abort();
        deepest = depth > deepest ? depth : deepest;
    }
    IJON_MAX(7, deepest);
    return deepest;
}
