store_sources += files(
    'directory.c',
    'remote.c',
)
