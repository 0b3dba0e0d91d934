store_sources += files(
    'backup.c',
    'check.c',
    'prune.c',
    'remove.c',
)
