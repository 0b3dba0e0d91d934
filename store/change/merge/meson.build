store_sources += files(
    'branch.c',
    'columns.c',
    'conflict.c',
    'rows.c',
    'whole_keys.c',
)
