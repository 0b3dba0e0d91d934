/* The values of one page, without its nulls, decoded a run at a time. */
#pragma once

#include "store/input/binary/values.h"
#include "store/input/parquet/page.h"

enum {
    DECODED_RUN = 1024
};

/* Starts zeroed. */
typedef struct {
    const Leaf *leaf;
    Encoding encoding;
    size_t longest; /* of its values, in bytes; 0 for booleans and a dictionary's indexes */
    Wire data;
    size_t position; /* how many were read */
    Hybrid hybrid;
    Deltas numbers, prefixes; /* the first are values, or else lengths */
    GString *joined;          /* the last run, if that had to be put together */
    size_t last_length;       /* of the value at its end */
} Decoder;

/* Room for a run. */
typedef struct {
    union {
        uint32_t narrow[DECODED_RUN];
        int64_t wide[DECODED_RUN];
        uint8_t bytes[DECODED_RUN];
    };
    Text texts[DECODED_RUN];
} Decoded;

/* @data must stay, and has at most @most values. */
bool decoder_start(Decoder *decoder, const Leaf *leaf, Encoding encoding, Wire data, size_t most,
                   GError **error);

/*
 * Points @values, whose type and count are set, to the next run. A dictionary's indexes change its
 * type. False if the page is damaged.
 */
bool decoder_next(Decoder *decoder, Decoded *room, Values *values);

void decoder_clear(Decoder *decoder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Decoder, decoder_clear)
