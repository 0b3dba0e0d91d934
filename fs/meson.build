# Each folder adds its sources and libraries, and includes only the folders before it.
fs_sources = []
fs_libraries = []
subdir('tree')
subdir('job')

# All that the Python package needs.
jobs_library = static_library('jobs', fs_sources, dependencies: [store, fs_libraries])
jobs = declare_dependency(link_with: jobs_library, dependencies: [store, fs_libraries])
subdir('python')
if get_option('wheel')
    subdir_done()
endif

fs_sources = []
fs_libraries = []
subdir('drop')
subdir('mount')
subdir('cli')

fs_library = static_library('fs', fs_sources, dependencies: [jobs, fs_libraries])
fs = declare_dependency(link_with: fs_library, dependencies: [jobs, fs_libraries])
