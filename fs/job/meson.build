fs_sources += files(
    'change.c',
    'export.c',
    'export_file.c',
    'import.c',
    'log_reader.c',
    'merge.c',
    'mount_lock.c',
    'outcome.c',
    'preview.c',
    'pull.c',
    'recipe.c',
    'sources.c',
    'step.c',
    'tag.c',
    'target.c',
    'yaml_tree.c',
)
fs_libraries += dependency('yaml-0.1')
