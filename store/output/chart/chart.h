/* Draws rows as chart.svg: a panel per number column, and a line per series. */
#pragma once

#include "store/table/source.h"

enum {
    CHART_BYTES_MAX = 1000 * 1000
};

/* @source is in time order. Writes at the position of @fd, and less than CHART_BYTES_MAX. */
bool chart_write_source(Source *source, const char *title, int fd, GError **error);
