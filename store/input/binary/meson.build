store_sources += files(
    'arrays.c',
    'floats.c',
    'integers.c',
    'moments.c',
    'strings.c',
    'values.c',
)
