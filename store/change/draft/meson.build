store_sources += files(
    'apply.c',
    'clash.c',
    'difference.c',
    'draft.c',
    'patch.c',
    'rounding.c',
    'route.c',
    'segment_job.c',
    'slice.c',
    'walk.c',
)
