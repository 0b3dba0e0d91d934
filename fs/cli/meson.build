fs_sources += files(
    'command.c',
    'meter.c',
    'outcome.c',
    'suggest.c',
    'target.c',
)
