store_sources += files(
    'conflict.c',
    'rows.c',
)
