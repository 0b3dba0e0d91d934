/* Checks that the number columns mean what they were read as. */
#include "store/input/check/check.h"

void check_decimal_marks(const Reading *reading, Faults *faults)
{
    for (size_t i = 0; i < reading->layout->count; i++) {
        const Example *doubt = reading->rules->columns[i].doubt;
        if (doubt)
            faults_add(faults, doubt->line, reading->layout->columns[i].name, text_of(doubt->cell),
                       "is ambiguous: its mark may set off decimals or thousands, and nothing in "
                       "the file decides; set `decimal = .` or `decimal = ,`");
    }
}
