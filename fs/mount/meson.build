fs_sources += files(
    'lock.c',
)
