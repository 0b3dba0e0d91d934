store_sources += files(
    'bounds.c',
    'dictionary.c',
    'encoder.c',
    'field.c',
    'footer.c',
    'metadata.c',
    'packing.c',
    'parquet.c',
    'thrift.c',
    'writer.c',
)
