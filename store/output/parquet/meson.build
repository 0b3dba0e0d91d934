store_sources += files(
    'bounds.c',
    'dictionary.c',
    'encoder.c',
    'field.c',
    'metadata.c',
    'own_file.c',
    'packing.c',
    'parquet.c',
    'records.c',
    'thrift.c',
    'writer.c',
)
