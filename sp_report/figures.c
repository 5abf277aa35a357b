#include "sp_report/figures.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

struct figure figure_count(double count) {
    struct figure figure;
    if (count < 9999.5) {
        snprintf(figure.text, sizeof figure.text, "%.0f", count);
        return figure;
    }
    const char *unit = "kMGTPE";
    for (count /= 1000; count >= 999.5 && unit[1]; unit++)
        count /= 1000;
    int decimals = count < 9.995 ? 2 : count < 99.95 ? 1 : 0;
    snprintf(figure.text, sizeof figure.text, "%.*f%c", decimals, count, *unit);
    return figure;
}

static struct figure two_units(uint64_t small, unsigned per_large, const char units[2]) {
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%" PRIu64 "%c%02u%c", small / per_large, units[0],
             (unsigned)(small % per_large), units[1]);
    return figure;
}

struct figure figure_time(uint64_t ms) {
    uint64_t seconds = ms / 1000;
    if (seconds >= 86400)
        return two_units(seconds / 3600, 24, "dh");
    if (seconds >= 3600)
        return two_units(seconds / 60, 60, "hm");
    if (seconds >= 60)
        return two_units(seconds, 60, "ms");
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%u.%us", (unsigned)seconds,
             (unsigned)(ms % 1000 / 100));
    return figure;
}

struct figure figure_age(uint64_t unix_seconds) {
    struct figure figure = {"none yet"};
    uint64_t now = (uint64_t)time(NULL), seconds = now > unix_seconds ? now - unix_seconds : 0;
    if (unix_seconds && seconds < 60)
        snprintf(figure.text, sizeof figure.text, "%us ago", (unsigned)seconds);
    else if (unix_seconds)
        snprintf(figure.text, sizeof figure.text, "%.20s ago", figure_time(seconds * 1000).text);
    return figure;
}
