/* figures.h: numbers as people read them. The text is returned by value, so that
 * several can stand in one printf(). */
#ifndef SP_REPORT_FIGURES_H
#define SP_REPORT_FIGURES_H

#include <stdint.h>

struct figure {
    char text[32];
};

struct figure figure_count(double count);        /* 9876, 12.3k, 4.56M */
struct figure figure_time(uint64_t ms);          /* 4.2s, 3m07s, 5h02m, 2d04h */
struct figure figure_age(uint64_t unix_seconds); /* "3m07s ago"; "none yet" for 0 */

#endif
