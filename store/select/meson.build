subdir('aggregate')
store_sources += files(
    'cursor.c',
    'diff.c',
    'filter.c',
    'history.c',
    'pack.c',
    'select.c',
    'selector.c',
    'snapshot.c',
)
