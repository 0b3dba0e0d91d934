/* Counting only orders the separators. Which one gives a header and times decides. */
#include "store/input/layout/separator.h"

enum {
    COUNTED_BYTES = 16 << 10
};

static const char USUAL[SEPARATORS_SIZE] = ",;\t|";

/* The separators that the start of the table holds, the most frequent first. */
static void rank_separators(const DelimitedText *table, char ranked[SEPARATORS_SIZE])
{
    g_autofree char *bytes = g_malloc(COUNTED_BYTES);
    ssize_t size = payload_read(&table->payload, 0, bytes, COUNTED_BYTES, NULL);
    size_t counts[UCHAR_MAX + 1] = {0};
    for (ssize_t i = 0; i < size; i++)
        counts[(unsigned char)bytes[i]]++;
    /* Only a longer preamble than was counted can hide the separator. */
    size_t least = size < table->payload.size ? 0 : 1, count = 0;
    for (const char *next = USUAL; *next; next++) {
        size_t at = count, uses = counts[(unsigned char)*next];
        if (uses < least)
            continue;
        for (count++; at > 0 && counts[(unsigned char)ranked[at - 1]] < uses; at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = *next;
    }
    if (!count)
        ranked[count++] = ',';
    ranked[count] = '\0';
}

/* What Excel's `sep=;` line says, or 0. */
static char declared_separator(const DelimitedText *table)
{
    char line[8] = {0};
    payload_read(&table->payload, payload_text_start(&table->payload), line, sizeof line - 1, NULL);
    const char *start = line + (line[0] == '"');
    return !g_ascii_strncasecmp(start, "sep=", 4) && start[4] && strchr(USUAL, start[4]) ? start[4]
                                                                                         : '\0';
}

void separators_list(const DelimitedText *table, const Settings *settings,
                     char list[SEPARATORS_SIZE])
{
    char given = table->dialect.separator ?: settings->separator;
    list[0] = given ?: declared_separator(table);
    list[1] = '\0';
    if (!list[0])
        rank_separators(table, list);
}
