/* Writes the structs of parquet.thrift. */
#include "store/output/parquet/metadata.h"

#include "store/output/parquet/thrift.h"

static const int STORED_TYPES[] = {
    [FIELD_DATE] = STORED_INT32,          [FIELD_WALL_TIME] = STORED_INT64,
    [FIELD_UTC_TIME] = STORED_INT64,      [FIELD_INT32] = STORED_INT32,
    [FIELD_INT64] = STORED_INT64,         [FIELD_DOUBLE] = STORED_DOUBLE,
    [FIELD_DECIMAL] = STORED_FIXED_BYTES, [FIELD_TEXT] = STORED_BYTES,
    [FIELD_BOOLEAN] = STORED_BOOLEAN,
};

void metadata_print_page(GString *out, const PageInfo *page)
{
    Thrift thrift = {.out = out};
    thrift_begin(&thrift, THRIFT_ELEMENT);
    thrift_i32(&thrift, PAGE_TYPE, page->is_dictionary ? DICTIONARY_PAGE : DATA_PAGE);
    thrift_i32(&thrift, PAGE_RAW_BYTES, (int32_t)page->raw_bytes);
    thrift_i32(&thrift, PAGE_STORED_BYTES, (int32_t)page->stored_bytes);
    if (page->has_crc)
        thrift_i32(&thrift, PAGE_CRC, (int32_t)page->crc);
    thrift_begin(&thrift, page->is_dictionary ? PAGE_OF_DICTIONARY : PAGE_OF_DATA);
    thrift_i32(&thrift, HEADER_VALUES, (int32_t)page->values);
    thrift_i32(&thrift, HEADER_ENCODING, page->encoding);
    if (!page->is_dictionary) {
        thrift_i32(&thrift, HEADER_DEFINITIONS, ENCODING_RLE);
        thrift_i32(&thrift, HEADER_REPETITIONS, ENCODING_RLE);
    }
    thrift_end(&thrift);
    thrift_end(&thrift);
}

static void put_word_bounds(Thrift *thrift, FieldType type, const Bounds *bounds)
{
    size_t size = type == FIELD_BOOLEAN                ? 1
                  : STORED_TYPES[type] == STORED_INT32 ? sizeof(int32_t)
                                                       : sizeof(int64_t);
    int64_t max = bounds_word(bounds, type, true), min = bounds_word(bounds, type, false);
    thrift_binary(thrift, STATS_MAX, &max, size);
    thrift_binary(thrift, STATS_MIN, &min, size);
}

static void put_text_bounds(Thrift *thrift, const Bounds *bounds)
{
    bool max_exact = false, min_exact = false;
    g_autoptr(GString) max = bounds_text(bounds, true, &max_exact);
    g_autoptr(GString) min = bounds_text(bounds, false, &min_exact);
    if (!max)
        return;
    thrift_binary(thrift, STATS_MAX, max->str, max->len);
    thrift_binary(thrift, STATS_MIN, min->str, min->len);
    thrift_bool(thrift, STATS_MAX_EXACT, max_exact);
    thrift_bool(thrift, STATS_MIN_EXACT, min_exact);
}

static void put_statistics(Thrift *thrift, const Field *field, const Bounds *bounds)
{
    thrift_begin(thrift, COLUMN_STATS);
    thrift_i64(thrift, STATS_NULLS, bounds->nulls);
    if (bounds->known && field_has_words(field))
        put_word_bounds(thrift, field->type, bounds);
    else if (bounds->known)
        put_text_bounds(thrift, bounds);
    thrift_end(thrift);
}

static void put_column(Thrift *thrift, const Field *field, Codec codec, const ChunkInfo *chunk,
                       int64_t rows, int64_t offset)
{
    thrift_begin(thrift, CHUNK_COLUMN);
    thrift_i32(thrift, COLUMN_TYPE, STORED_TYPES[field->type]);
    thrift_list(thrift, COLUMN_ENCODINGS, THRIFT_I32, __builtin_popcount(chunk->encodings));
    for (unsigned left = chunk->encodings; left; left &= left - 1)
        thrift_i32(thrift, THRIFT_ELEMENT, __builtin_ctz(left));
    thrift_list(thrift, COLUMN_PATH, THRIFT_BINARY, 1);
    thrift_text(thrift, THRIFT_ELEMENT, field->name);
    thrift_i32(thrift, COLUMN_CODEC, codec);
    thrift_i64(thrift, COLUMN_VALUES, rows);
    thrift_i64(thrift, COLUMN_RAW_BYTES, chunk->raw_bytes);
    thrift_i64(thrift, COLUMN_STORED_BYTES, chunk->stored_bytes);
    thrift_i64(thrift, COLUMN_DATA_OFFSET, offset + chunk->dictionary_bytes);
    if (chunk->dictionary_bytes)
        thrift_i64(thrift, COLUMN_DICTIONARY_OFFSET, offset);
    put_statistics(thrift, field, &chunk->bounds);
    thrift_end(thrift);
}

void metadata_add_group(FileInfo *file, const ChunkInfo *chunks, int64_t rows, int64_t offset)
{
    Thrift thrift = {.out = file->group_list};
    int64_t raw_bytes = 0, stored_bytes = 0;
    thrift_begin(&thrift, THRIFT_ELEMENT);
    thrift_list(&thrift, GROUP_CHUNKS, THRIFT_STRUCT, file->fields->len);
    for (size_t i = 0; i < file->fields->len; i++) {
        thrift_begin(&thrift, THRIFT_ELEMENT);
        thrift_i64(&thrift, CHUNK_UNUSED_OFFSET, 0);
        put_column(&thrift, &g_array_index(file->fields, Field, i), file->codec, &chunks[i], rows,
                   offset + stored_bytes);
        thrift_end(&thrift);
        raw_bytes += chunks[i].raw_bytes;
        stored_bytes += chunks[i].stored_bytes;
    }
    thrift_i64(&thrift, GROUP_RAW_BYTES, raw_bytes);
    thrift_i64(&thrift, GROUP_ROWS, rows);
    thrift_i64(&thrift, GROUP_OFFSET, offset);
    thrift_i64(&thrift, GROUP_STORED_BYTES, stored_bytes);
    thrift_end(&thrift);
    file->rows += rows;
    file->groups++;
}

static void put_timestamp_type(Thrift *thrift, const Field *field)
{
    /* The format asks for the older annotation on wall times too, although it means UTC. */
    if (!field->nanos && !field->lacks_annotation)
        thrift_i32(thrift, ELEMENT_CONVERTED, CONVERTED_UTC_MICROS);
    thrift_begin(thrift, ELEMENT_LOGICAL);
    thrift_begin(thrift, LOGICAL_TIMESTAMP);
    thrift_bool(thrift, TIMESTAMP_IS_UTC, field->type == FIELD_UTC_TIME);
    thrift_choice(thrift, TIMESTAMP_UNIT, field->nanos ? UNIT_NANOS : UNIT_MICROS);
    thrift_end(thrift);
    thrift_end(thrift);
}

static void put_decimal_type(Thrift *thrift, const Field *field)
{
    thrift_i32(thrift, ELEMENT_CONVERTED, CONVERTED_DECIMAL);
    thrift_i32(thrift, ELEMENT_SCALE, field->scale);
    thrift_i32(thrift, ELEMENT_PRECISION, field->precision);
    thrift_begin(thrift, ELEMENT_LOGICAL);
    thrift_begin(thrift, LOGICAL_DECIMAL);
    thrift_i32(thrift, DECIMAL_SCALE, field->scale);
    thrift_i32(thrift, DECIMAL_PRECISION, field->precision);
    thrift_end(thrift);
    thrift_end(thrift);
}

static void put_element(Thrift *thrift, const Field *field)
{
    thrift_begin(thrift, THRIFT_ELEMENT);
    thrift_i32(thrift, ELEMENT_TYPE, STORED_TYPES[field->type]);
    if (field->type == FIELD_DECIMAL)
        thrift_i32(thrift, ELEMENT_LENGTH, sizeof(__int128_t));
    thrift_i32(thrift, ELEMENT_REPETITION, field->required ? REQUIRED : OPTIONAL);
    thrift_text(thrift, ELEMENT_NAME, field->name);

    if (field->type == FIELD_DATE) {
        thrift_i32(thrift, ELEMENT_CONVERTED, CONVERTED_DATE);
        thrift_choice(thrift, ELEMENT_LOGICAL, LOGICAL_DATE);
    } else if (field->type == FIELD_TEXT) {
        thrift_i32(thrift, ELEMENT_CONVERTED, CONVERTED_UTF8);
        thrift_choice(thrift, ELEMENT_LOGICAL, LOGICAL_STRING);
    } else if (field->type == FIELD_DECIMAL) {
        put_decimal_type(thrift, field);
    } else if (field_has_times(field)) {
        put_timestamp_type(thrift, field);
    }
    thrift_end(thrift);
}

void metadata_print_field(GString *out, const Field *field)
{
    put_element(&(Thrift){.out = out}, field);
}

/*
 * Spark 3 refuses early dates and zoned times unless it knows their calendar. It takes that for the
 * Gregorian one only if this note names release 3 or later. pyarrow copies the note into files with
 * INT96 times too, and Spark would shift those if it named a release before 3.1.
 */
static void put_calendar(Thrift *thrift, const GArray *fields)
{
    bool matters = false;
    for (size_t i = 0; i < fields->len; i++) {
        FieldType type = g_array_index(fields, Field, i).type;
        matters |= type == FIELD_DATE || type == FIELD_UTC_TIME;
    }
    if (!matters)
        return;
    thrift_list(thrift, FILE_PAIRS, THRIFT_STRUCT, 1);
    thrift_begin(thrift, THRIFT_ELEMENT);
    thrift_text(thrift, PAIR_KEY, "org.apache.spark.version");
    thrift_text(thrift, PAIR_VALUE, "3.1.0");
    thrift_end(thrift);
}

void metadata_print_footer(GString *head, GString *tail, const FileInfo *file)
{
    size_t count = file->fields->len;
    Thrift thrift = {.out = head};
    thrift_begin(&thrift, THRIFT_ELEMENT);
    thrift_i32(&thrift, FILE_VERSION, 1);

    thrift_list(&thrift, FILE_SCHEMA, THRIFT_STRUCT, count + 1);
    thrift_begin(&thrift, THRIFT_ELEMENT);
    thrift_text(&thrift, ELEMENT_NAME, "schema");
    thrift_i32(&thrift, ELEMENT_CHILDREN, (int32_t)count);
    thrift_end(&thrift);
    for (size_t i = 0; i < count; i++)
        put_element(&thrift, &g_array_index(file->fields, Field, i));

    thrift_i64(&thrift, FILE_ROWS, file->rows);
    thrift_list(&thrift, FILE_GROUPS, THRIFT_STRUCT, (size_t)file->groups);

    thrift.out = tail;
    put_calendar(&thrift, file->fields);
    thrift_text(&thrift, FILE_CREATOR, METADATA_CREATOR);
    /* Without these, readers ignore the statistics. */
    thrift_list(&thrift, FILE_ORDERS, THRIFT_STRUCT, count);
    for (size_t i = 0; i < count; i++)
        thrift_choice(&thrift, THRIFT_ELEMENT, ORDER_OF_TYPE);
    thrift_end(&thrift);
}
