/* Makes schemas and arrays that own their parts. Children start zeroed, for the caller to fill. */
#pragma once

#include "store/arrow/abi.h"

/* Copies the strings. It is nullable. */
void arrow_schema_init(ArrowSchema *schema, const char *format, const char *name, size_t children);
ArrowSchema *arrow_schema_add_dictionary(ArrowSchema *schema);
void arrow_schema_add_metadata(ArrowSchema *schema, const char *key, const char *value,
                               size_t value_bytes);

/* The value of @key, which is lent and not terminated, or NULL. */
const char *arrow_schema_metadata(const ArrowSchema *schema, const char *key, size_t *bytes);

/* Its buffers start as NULL, and it has no nulls. */
void arrow_array_init(ArrowArray *array, size_t length, size_t buffers, size_t children);
ArrowArray *arrow_array_add_dictionary(ArrowArray *array);

/* Allocates that buffer, which is not zeroed. */
void *arrow_array_allocate(ArrowArray *array, size_t buffer, size_t bytes);

/* Has @array free @owner when it is released: whatever keeps a lent buffer alive. */
void arrow_array_hold(ArrowArray *array, void *owner, GDestroyNotify free_owner);
