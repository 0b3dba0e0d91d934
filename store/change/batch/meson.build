store_sources += files(
    'batch.c',
    'duplicates.c',
    'part.c',
    'runs.c',
)
