subdir('aggregate')
store_sources += files(
    'cursor.c',
    'diff.c',
    'filter.c',
    'footprint.c',
    'history.c',
    'pack.c',
    'select.c',
    'selector.c',
    'series_test.c',
    'snapshot.c',
    'split.c',
    'window.c',
)
