fs_sources += files(
    'command.c',
    'meter.c',
    'outcome.c',
    'suggest.c',
    'target.c',
)

# pull, export and run
fs_sources += files('export.c', 'export_file.c', 'pull.c', 'pull_request.c', 'recipe.c', 'run.c',
                    'sources.c', 'yaml_tree.c')
fs_libraries += dependency('yaml-0.1')
