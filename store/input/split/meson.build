store_sources += files(
    'cutter.c',
    'delimited_text.c',
    'faults.c',
    'fields.c',
    'growth.c',
)
