subdir('accident')
subdir('batch')
subdir('draft')
subdir('intake')
subdir('merge')
store_sources += files(
    'apply_settings.c',
    'arrival.c',
    'change.c',
    'commit.c',
    'configure.c',
    'pull_mark.c',
    'receipt.c',
    'restore.c',
    'retract.c',
    'stored_rows.c',
    'undo.c',
)
