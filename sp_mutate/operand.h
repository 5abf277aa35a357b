/* operand.h: where in an input the operand of a compare may have come from. */
#ifndef SP_MUTATE_OPERAND_H
#define SP_MUTATE_OPERAND_H

#include "sp_mutate/finder.h"
#include "sp_mutate/spot.h"

#define SPOT_LIMIT 48

struct spots {
    struct spot items[SPOT_LIMIT];
    size_t count;
};

/* Finds a number at its own and every narrower width that holds it, in both byte orders and as
 * text; or the longest beginning of a string. Failing that, it looks for what the target may have
 * decoded or folded. `near` is where the target was last seen reading. */
void operand_locate(const struct finder *finder, struct operand operand, uint32_t near,
                    struct spots *spots);

/* Finds an integer that the target changes by a constant before comparing: the
 * word that differs between two inputs of one size as the operand does. */
void operand_locate_biased(struct bytes input, struct bytes operand, struct bytes other_input,
                           struct bytes other_operand, struct spots *spots);

#endif
