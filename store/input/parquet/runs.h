/*
 * Parquet's two encodings of integers, decoded a few at a time. Both read up to PACKED_SLACK bytes
 * past their data. Whatever returns false has found it damaged or too short.
 */
#pragma once

#include "store/base/wire.h"

enum {
    PACKED_SLACK = 16
};

/* A length of four bytes. */
static inline uint32_t wire_get_length(Wire *wire)
{
    uint32_t length = 0;
    const uint8_t *bytes = wire_take(wire, sizeof length);
    if (bytes)
        memcpy(&length, bytes, sizeof length);
    return length;
}

/* Runs of one repeated value, and runs of packed bits. Starts zeroed but for the first two. */
typedef struct {
    Wire data;
    unsigned width;        /* in bits, up to 32 */
    uint64_t left;         /* of this run */
    const uint8_t *packed; /* NULL in a run of repeats */
    uint64_t bit;
    uint32_t repeated;
} Hybrid;

bool hybrid_read(Hybrid *hybrid, uint32_t *out, size_t count);

/* Steps from one value to the next, in blocks, whose parts each have their own width. */
typedef struct {
    Wire data; /* once all are read, what follows them */
    uint64_t left;
    uint64_t parts, part_values;
    uint64_t value, least_step;
    bool started;
    const uint8_t *widths, *widths_end; /* of the parts of this block that are still to come */
    const uint8_t *packed;
    unsigned width;
    uint64_t bit, part_left;
} Deltas;

bool deltas_start(Deltas *deltas, Wire data);
bool deltas_read(Deltas *deltas, int64_t *out, size_t count);
