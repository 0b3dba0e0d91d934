store_sources += files(
    'checkpoint.c',
    'columns.c',
    'data_files.c',
    'delta.c',
    'log.c',
    'plan.c',
    'stats.c',
    'table.c',
)
