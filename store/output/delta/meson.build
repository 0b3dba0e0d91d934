store_sources += files(
    'columns.c',
    'data_files.c',
    'delta.c',
    'plan.c',
    'stats.c',
    'table.c',
)
