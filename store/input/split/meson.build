store_sources += files(
    'build.c',
    'cutter.c',
    'delimited_text.c',
    'faults.c',
    'fields.c',
    'growth.c',
    'spaces.c',
    'unpivot.c',
)
