/* Nearness is the number of letters added, dropped, changed or swapped, in any letter case. */
#include "store/base/suggest.h"

#include <glib.h>
#include <string.h>

#include "store/base/limits.h"

static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a) + 1, width = strlen(b) + 1;
    g_autofree size_t *cost = g_new0(size_t, rows * width);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < width; j++) {
            size_t *here = &cost[i * width + j];
            if (!i || !j) {
                *here = i + j;
                continue;
            }
            const size_t *above = here - width;
            *here = MIN(MIN(above[0], here[-1]) + 1, above[-1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                *here = MIN(*here, (above - width)[-2] + 1);
        }
    }
    return cost[rows * width - 1];
}

const char *suggest_nearest(const char *typed, const char *const *names)
{
    g_autofree char *folded = g_ascii_strdown(typed, -1);
    size_t length = strlen(folded);
    if (length > LIMIT_NAME_BYTES)
        return NULL;

    const char *nearest = NULL;
    size_t least = MAX(length / 3, 1) + 1;
    for (; *names; names++) {
        g_autofree char *name = g_ascii_strdown(*names, -1);
        size_t distance = edit_distance(folded, name);
        if (length >= 3 && g_str_has_prefix(name, folded))
            distance = MIN(distance, 1);
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

char *suggest_ending(const char *typed, const char *const *names, const char *otherwise)
{
    const char *nearest = suggest_nearest(typed, names);
    return nearest ? g_strdup_printf("; did you mean \"%s\"?", nearest) : g_strdup(otherwise);
}
