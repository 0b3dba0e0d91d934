/*
 * Writes blocks as a flat Parquet file, encoding on every core. Pages and row groups are cut by the
 * blocks alone, so the bytes do not depend on timing or on the number of cores.
 */
#pragma once

#include "store/output/parquet/metadata.h"

typedef struct ParquetWriter ParquetWriter;

/* Fills the empty regular file @fd. The arguments outlive the writer. */
ParquetWriter *parquet_writer_new(const GArray *fields, const TimeFormat *format, Codec codec,
                                  int fd);
void parquet_writer_free(ParquetWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ParquetWriter, parquet_writer_free)

/* Before any rows: the file already has the row groups of @earlier, which end at @offset. */
void parquet_writer_resume(ParquetWriter *writer, const FileInfo *earlier, int64_t offset);

/* A value that does not fit its field fails this or a later call, with ERROR_REFUSED. */
bool parquet_writer_add_source(ParquetWriter *writer, Source *source, GError **error);
bool parquet_writer_finish(ParquetWriter *writer, GError **error);

/* The statistics of the finished file, one for each field. */
const Bounds *parquet_writer_bounds(const ParquetWriter *writer);
