/* The fewest decimal digits that read back as a float, and of those the nearest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "store/value/cell.h"

/*
 * The float of @width bytes (2, 4 or 8) with these @bits, spelled as Python does: 7.0, 0.0001,
 * 1e-05, 1e+16, -0.0, inf. NaN is empty, as it is in a file. Any text is in @buffer.
 */
Cell shortest_cell(uint64_t bits, size_t width, char buffer[CELL_PRINT_MAX]);

/* Whether @sent is what the fraction @stored becomes on its way through a double. */
bool shortest_stands_for(Cell sent, Cell stored);
