store_sources += files(
    'address.c',
    'changes.c',
    'client.c',
    'dialect.c',
    'driver.c',
    'feed.c',
    'fit.c',
    'greatest.c',
    'insert.c',
    'load.c',
    'mirror.c',
    'mirror_dialect.c',
    'mirror_keys.c',
    'plan.c',
    'read.c',
    'target.c',
    'tls.c',
    'write.c',
)
# Only a client library's headers are used here; base/library.h says why.
drivers = {
    'postgresql': ['libpq', files('postgresql.c')],
    'mysql': ['libmariadb', files('mysql.c', 'mysql_types.c')],
    'odbc': ['odbc', files('odbc.c', 'odbc_types.c')],
}
foreach driver, parts : drivers
    client = dependency(parts[0], required: get_option(driver), include_type: 'system')
    summary(driver, client.found(), section: 'SQL drivers', bool_yn: true)
    if client.found()
        store_sources += parts[1]
        store_libraries += declare_dependency(
            compile_args: '-DHAVE_' + driver.to_upper(),
            dependencies: client.partial_dependency(compile_args: true))
    endif
endforeach
