store_sources += files(
    'assemble.c',
    'plan.c',
    'release.c',
)
