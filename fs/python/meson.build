wanted = get_option('wheel') ? true : get_option('python')
python = import('python').find_installation(pure: false, required: wanted)
if python.found()
    python_headers = python.dependency(version: '>= 3.11', required: wanted, include_type: 'system')
endif
if not python.found() or not python_headers.found()
    alias_target('python', jobs_library) # so that scripts can always ask for it
    subdir_done()
endif

# Only the module's entry is exported, so no name of ours can meet one of another library.
extension = python.extension_module(
    '_native',
    'call.c',
    'capsules.c',
    'fill.c',
    'fork.c',
    'handle.c',
    'lend.c',
    'module.c',
    'pages.c',
    'query.c',
    'read.c',
    'texts.c',
    'write.c',
    dependencies: [jobs, python_headers],
    gnu_symbol_visibility: 'hidden',
    link_args: '-Wl,--exclude-libs,ALL',
    install: get_option('wheel'),
    subdir: 'seriesfs',
)
subdir('seriesfs')
