store_sources += files(
    'build.c',
)
