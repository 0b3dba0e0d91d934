/*
 * Writes FlatBuffers front to back. Each function appends to @out, which starts with the offset of
 * its root, and makes the offset at @from point to what it adds.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#define FLAT_ABSENT INT64_MIN

enum {
    FLAT_LATER = 0, /* the value of a field that will point to something */
    FLAT_ROOT = 0,  /* where the offset of the root is */
};

GString *flat_new(void);

/* Each field gets 8 bytes, whose first ones are its value at any width. Returns where they start.
 */
size_t flat_put_table(GString *out, size_t from, const int64_t *fields, size_t count);

#define FLAT_TABLE(out, from, ...)                            \
    flat_put_table(out, from, (const int64_t[]){__VA_ARGS__}, \
                   sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static inline size_t flat_field_at(size_t table, int field)
{
    return table + (size_t)field * sizeof(int64_t);
}

/* Returns where the elements start. They are zeroed if @elements is NULL. */
size_t flat_put_vector(GString *out, size_t from, const void *elements, size_t count, size_t width);
void flat_put_text(GString *out, size_t from, const char *text);

/* Appends zeros up to a multiple of 8 bytes. */
void flat_pad(GString *out);
