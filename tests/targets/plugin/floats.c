/* Crashes if storing a floating-point value leaves a flag, which a plain store never does. */
#include <fenv.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>

double level;
float ratio;

static __attribute__((noinline)) void set(double wide, float narrow) {
    level = wide;
    ratio = narrow;
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    static const volatile double wide[] = {0.5, NAN, 1e300, -INFINITY};
    static const volatile float narrow[] = {0.25F, NAN, 1e30F, INFINITY};
    feclearexcept(FE_ALL_EXCEPT);
    set(wide[size % 4], narrow[size % 4]);
    if (fetestexcept(FE_ALL_EXCEPT))
        abort();
    return 0;
}
