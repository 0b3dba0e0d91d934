store_sources += files(
    'backup.c',
    'check.c',
    'probe.c',
    'prune.c',
    'remove.c',
    'replay.c',
)
