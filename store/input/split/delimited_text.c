#include "store/input/split/delimited_text.h"

void delimited_text_clear(DelimitedText *table)
{
    g_free(table->name);
    payload_clear(&table->payload);
    g_strfreev(table->names);
    g_clear_pointer(&table->hints, g_array_unref);
    *table = (DelimitedText){0};
}
