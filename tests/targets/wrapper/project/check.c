#include "count.h"

int main(void) {
    return count_depth((const uint8_t *)"(()())", 6) != 2;
}
