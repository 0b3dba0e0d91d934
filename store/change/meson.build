subdir('batch')
subdir('draft')
subdir('intake')
store_sources += files(
    'accidents.c',
    'apply_settings.c',
    'change.c',
    'commit.c',
    'configure.c',
    'restore.c',
    'retract.c',
    'undo.c',
)
