store_sources += files(
    'cells.c',
    'decode.c',
    'dictionary.c',
    'encode.c',
    'integers.c',
    'packed.c',
    'planes.c',
    'residuals.c',
    'series.c',
    'texts.c',
)
store_libraries += dependency('libzstd')
