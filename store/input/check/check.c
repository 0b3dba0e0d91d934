#include "store/input/check/check.h"

static void (*const CHECKS[])(const Reading *reading, Faults *faults) = {
    check_dates, check_decimal_marks, check_mixed_marks, check_stray_words, check_units,
};

void reading_check(const Reading *reading, Faults *faults)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CHECKS); i++)
        CHECKS[i](reading, faults);
}
