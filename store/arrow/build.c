#include "store/arrow/build.h"

#include <stdbool.h>
#include <string.h>

static void schema_free(ArrowSchema *schema)
{
    if (schema)
        arrow_schema_clear(schema);
    g_free(schema);
}

static void schema_release(ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++)
        schema_free(schema->children[i]);
    g_free(schema->children);
    schema_free(schema->dictionary);
    g_free((char *)schema->format);
    g_free((char *)schema->name);
    if (schema->private_data)
        g_string_free(schema->private_data, true);
    schema->release = NULL;
}

void arrow_schema_init(ArrowSchema *schema, const char *format, const char *name, size_t children)
{
    *schema = (ArrowSchema){.format = g_strdup(format),
                            .name = g_strdup(name),
                            .flags = ARROW_FLAG_NULLABLE,
                            .n_children = (int64_t)children,
                            .children = g_new(ArrowSchema *, children),
                            .release = schema_release};
    for (size_t i = 0; i < children; i++)
        schema->children[i] = g_new0(ArrowSchema, 1);
}

ArrowSchema *arrow_schema_add_dictionary(ArrowSchema *schema)
{
    return schema->dictionary = g_new0(ArrowSchema, 1);
}

/* Metadata is a count of pairs, and then each key and value after its length. All are 32 bits. */
static int32_t count_take(const char **at)
{
    int32_t count;
    memcpy(&count, *at, sizeof count);
    *at += sizeof count;
    return count;
}

static void count_append(GString *metadata, size_t count)
{
    g_string_append_len(metadata, (const char *)&(int32_t){(int32_t)count}, sizeof(int32_t));
}

void arrow_schema_add_metadata(ArrowSchema *schema, const char *key, const char *value,
                               size_t value_bytes)
{
    if (!schema->private_data)
        count_append(schema->private_data = g_string_new(NULL), 0);
    GString *metadata = schema->private_data;
    int32_t pairs = count_take(&(const char *){metadata->str}) + 1;
    memcpy(metadata->str, &pairs, sizeof pairs);
    count_append(metadata, strlen(key));
    g_string_append(metadata, key);
    count_append(metadata, value_bytes);
    schema->metadata = g_string_append_len(metadata, value, (gssize)value_bytes)->str;
}

const char *arrow_schema_metadata(const ArrowSchema *schema, const char *key, size_t *bytes)
{
    const char *at = schema->metadata;
    for (int32_t pairs = at ? count_take(&at) : 0; pairs > 0; pairs--) {
        size_t key_bytes = count_take(&at);
        bool matches = key_bytes == strlen(key) && memcmp(at, key, key_bytes) == 0;
        at += key_bytes;
        *bytes = count_take(&at);
        if (matches)
            return at;
        at += *bytes;
    }
    *bytes = 0;
    return NULL;
}

/* An array's private data is a list of these. */
typedef struct Held {
    void *owner;
    GDestroyNotify free_owner;
    struct Held *next;
} Held;

static void array_free(ArrowArray *array)
{
    if (array)
        arrow_array_clear(array);
    g_free(array);
}

static void array_release(ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++)
        array_free(array->children[i]);
    g_free(array->children);
    array_free(array->dictionary);
    g_free(array->buffers);
    for (Held *held = array->private_data, *next; held; held = next) {
        next = held->next;
        held->free_owner(held->owner);
        g_free(held);
    }
    array->release = NULL;
}

void arrow_array_init(ArrowArray *array, size_t length, size_t buffers, size_t children)
{
    *array = (ArrowArray){.length = (int64_t)length,
                          .n_buffers = (int64_t)buffers,
                          .n_children = (int64_t)children,
                          .buffers = g_new0(const void *, buffers + 1),
                          .children = g_new(ArrowArray *, children),
                          .release = array_release};
    for (size_t i = 0; i < children; i++)
        array->children[i] = g_new0(ArrowArray, 1);
}

ArrowArray *arrow_array_add_dictionary(ArrowArray *array)
{
    return array->dictionary = g_new0(ArrowArray, 1);
}

void *arrow_array_allocate(ArrowArray *array, size_t buffer, size_t bytes)
{
    void *data = g_malloc(MAX(bytes, 1));
    arrow_array_hold(array, data, g_free);
    array->buffers[buffer] = data;
    return data;
}

void arrow_array_hold(ArrowArray *array, void *owner, GDestroyNotify free_owner)
{
    array->private_data = g_memdup2(&(Held){owner, free_owner, array->private_data}, sizeof(Held));
}
