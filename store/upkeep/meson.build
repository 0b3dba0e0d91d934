store_sources += files(
    'backup.c',
    'check.c',
    'erase.c',
    'probe.c',
    'prune.c',
    'redact.c',
    'remove.c',
    'replay.c',
)
