store_sources += files(
    'address.c',
    'dialect.c',
    'fit.c',
    'library.c',
    'link.c',
    'plan.c',
    'read.c',
    'write.c',
)
store_libraries += dependency('dl')

# Only a client library's headers are used here; library.h says why.
foreach driver, package : {'postgresql': 'libpq', 'mysql': 'libmariadb', 'odbc': 'odbc'}
    client = dependency(package, required: get_option(driver), include_type: 'system')
    summary(driver, client.found(), section: 'SQL drivers', bool_yn: true)
    if client.found()
        store_sources += files(driver + '.c')
        store_libraries += declare_dependency(
            compile_args: '-DHAVE_' + driver.to_upper(),
            dependencies: client.partial_dependency(compile_args: true))
    endif
endforeach
