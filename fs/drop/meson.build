fs_sources += files(
    'barrier.c',
    'drops.c',
    'expiry.c',
    'handle.c',
    'names.c',
    'receipt.c',
    'recover.c',
    'rejected.c',
    'spool.c',
    'state.c',
    'trial.c',
    'verdict.c',
)
fs_libraries += dependency('libxxhash')
