package_files = [
    '__init__.py',
    '_errors.py',
    '_from_pandas.py',
    '_memo.py',
    '_native.pyi',
    '_store.py',
    '_styles.py',
    '_to_pandas.py',
    '_words.py',
    'py.typed',
]
if get_option('wheel')
    python.install_sources(package_files, subdir: 'seriesfs')
    subdir_done()
endif

# With the build's fs/python on its path, any Python from 3.11 on can import the package.
package = [custom_target(input: extension, output: '_native.abi3.so', build_by_default: true,
                         command: ['cp', '--remove-destination', '@INPUT@', '@OUTPUT@'])]
foreach name : package_files
    package += custom_target(input: name, output: name, build_by_default: true,
                             command: ['cp', '@INPUT@', '@OUTPUT@'])
endforeach
alias_target('python', package)
