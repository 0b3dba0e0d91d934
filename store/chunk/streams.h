/* How a chunk's streams are numbered, for its encoder and its decoder. */
#pragma once

/* A column's stream is numbered STREAM_SERIES + its id. A stream of all zeros is left out. */
enum {
    STREAM_TIMES,
    STREAM_ORDINALS,
    STREAM_MARKS,
    STREAM_SERIES
};

/* What a column's stream starts with. */
enum {
    CODEC_PLAIN,
    CODEC_DICTIONARY
};
