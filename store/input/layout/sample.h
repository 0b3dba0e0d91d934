/* The first rows of a table as strings, split with one separator and only as far as is asked. */
#pragma once

#include "store/input/split/delimited_text.h"
#include "store/input/split/fields.h"
#include "store/table/source.h"

enum {
    SAMPLE_ROWS = 2000
};

typedef struct {
    int64_t line, offset;
    size_t count;
    GStrv cells;   /* trimmed, even if they were quoted */
    size_t filled; /* how many are not empty */
    size_t width;  /* up to the last of those */
    bool comment;  /* it starts with # */
    bool blank;    /* it has no letter or digit */
    bool broken;   /* its quotes make no sense, so it is one line, split as if it had none */
} SampleRow;

typedef struct {
    const DelimitedText *table;
    Cutter cutter;
    RowText row_text;
    Fields fields;
    GPtrArray *rows;
    int64_t start;
    bool exhausted; /* a row was asked for past the end of the table */
    GError *error;  /* why it stopped early */
} Sample;

/* Starts at the physical line @first_line, or at the top if that is 0. */
Sample *sample_new(const DelimitedText *table, char separator, int64_t first_line);
void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

/* For a sample of a copy of @table, made to try another dialect, that is to outlive the copy. */
static inline void sample_rebind(Sample *sample, const DelimitedText *table)
{
    sample->table = table;
    sample->cutter.payload = &table->payload;
}

/* NULL past the end of the table, or of what a sample holds. */
const SampleRow *sample_row(Sample *sample, size_t index);

static inline const char *row_cell(const SampleRow *row, size_t field)
{
    return field < row->count ? row->cells[field] : "";
}

/* Splits @row into a row of its own, for sample_row_free(). */
SampleRow *sample_row_new(const Fields *fields, const Row *row);
void sample_row_free(SampleRow *row);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleRow, sample_row_free)

/* Equal for two rows with the same cells, whatever empty ones follow them. */
char *sample_row_signature(const SampleRow *row);
