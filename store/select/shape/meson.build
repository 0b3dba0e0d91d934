store_sources += files(
    'census.c',
    'fill.c',
    'steps.c',
    'trim.c',
    'wide.c',
)
