fs_sources += files(
    'barrier.c',
    'drops.c',
    'expiry.c',
    'handle.c',
    'names.c',
    'record.c',
    'recover.c',
    'rejected.c',
    'spool.c',
    'state.c',
    'status.c',
    'validation.c',
)
