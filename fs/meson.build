# Each folder adds its sources and libraries, and includes only the folders before it.
fs_sources = []
fs_libraries = []
subdir('tree')
subdir('job')
subdir('drop')
subdir('mount')
subdir('cli')

fs_library = static_library('fs', fs_sources, dependencies: [store, fs_libraries])
fs = declare_dependency(link_with: fs_library, dependencies: [store, fs_libraries])
