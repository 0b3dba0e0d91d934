/*
 * Turns the first @rows cells of a column into the arrays that other programs compute with, a
 * value for each row. Each returns false if the type would change a value, and runs on any thread.
 */
#pragma once

#include "store/table/block.h"
#include "store/table/type.h"

/* The nearest ones, and NaN for an empty cell. Whole numbers must stay as they are. */
bool vector_to_doubles(const Vector *vector, size_t rows, double *out);

/* Only for cells that are the shortest spelling of a float. */
bool vector_to_floats(const Vector *vector, size_t rows, float *out);

/* In these, an empty cell gives 0. Values are multiplied by 10^@scale. @width is 1, 2, 4 or 8. */
bool vector_to_integers(const Vector *vector, size_t rows, size_t width, bool is_signed, int scale,
                        void *out);
bool vector_to_decimals(const Vector *vector, size_t rows, int precision, int scale, void *out);
bool vector_to_booleans(const Vector *vector, size_t rows, uint8_t *out);
bool vector_to_ticks(const Vector *vector, size_t rows, const TimeFormat *format, int64_t *out);

/* Ticks in another unit, given as its decimals of a second. @out may be @ticks. */
bool ticks_to_unit(const int64_t *ticks, size_t rows, const TimeFormat *format, int scale,
                   int64_t *out);

size_t vector_count_empty(const Vector *vector, size_t rows);
