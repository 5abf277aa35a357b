/* The towers of Hanoi, as an ordinary program that reads moves from stdin. Each
 * peg is a set of discs. An illegal move is an error; a full third peg aborts. */
#include <stdio.h>
#include <stdlib.h>

#include "../challenges/hint.h"

enum { ALL_DISCS = (1 << 6) - 1 };

static int move_disc(unsigned *from, unsigned *to) {
    unsigned disc = *from & -*from;
    if (!disc || *to & (disc - 1))
        return -1;
    *from -= disc;
    *to += disc;
    return 0;
}

int main(void) {
    unsigned left = ALL_DISCS, middle = 0, right = 0;
    for (int moves = 0, c; moves < 300 && (c = getchar()) != EOF; moves++) {
        int result;
        switch (c % 6) {
        case 0:
            result = move_disc(&left, &middle);
            break;
        case 1:
            result = move_disc(&left, &right);
            break;
        case 2:
            result = move_disc(&middle, &left);
            break;
        case 3:
            result = move_disc(&middle, &right);
            break;
        case 4:
            result = move_disc(&right, &left);
            break;
        default:
            result = move_disc(&right, &middle);
            break;
        }
        if (result != 0)
            return 1;
        HINT(IJON_SET(left << 6 | right));
        if (right == ALL_DISCS)
            abort();
    }
    return 0;
}
