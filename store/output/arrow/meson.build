store_sources += files(
    'batch.c',
    'field.c',
    'stream.c',
)
