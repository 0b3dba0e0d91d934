/* How a chunk's streams are numbered, for its encoder and its decoder. */
#pragma once

#include <stdint.h>

/* A column's stream is numbered STREAM_SERIES + its id. A stream of all zeros is left out. */
enum {
    STREAM_TIMES,
    STREAM_ORDINALS,
    STREAM_MARKS,
    STREAM_SERIES
};

/* After those of all columns. A small chunk has none. */
#define STREAM_STATISTICS (STREAM_SERIES + (UINT64_C(1) << 32))

/* What a column's stream starts with. */
enum {
    CODEC_PLAIN,
    CODEC_DICTIONARY
};
