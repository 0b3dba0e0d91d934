fs_sources += files(
    'backup.c',
    'cat.c',
    'check.c',
    'clone.c',
    'command.c',
    'import.c',
    'ls.c',
    'meter.c',
    'mount.c',
    'outcome.c',
    'prune.c',
    'remove.c',
    'retract.c',
    'revert.c',
    'suggest.c',
    'target.c',
    'unmount.c',
)

# pull, export and run
fs_sources += files('export.c', 'export_file.c', 'pull.c', 'pull_request.c', 'recipe.c', 'run.c',
                    'sources.c', 'yaml_tree.c')
fs_libraries += dependency('yaml-0.1')
