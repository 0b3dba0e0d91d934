store_sources += files(
    'batches.c',
    'encoding.c',
    'slice.c',
    'table.c',
)
