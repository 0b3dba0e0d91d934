store_sources += files(
    'batch.c',
    'by_key.c',
    'combine.c',
    'cut.c',
    'duplicates.c',
    'part.c',
    'runs.c',
)
