/* The requests for TLS that a client library would pass over, and then connect in plain text. */
#pragma once

#include "store/sql/address.h"

/* Whether a my.cnf, or a file that it includes, asks in a way that only the servers' tools obey. */
bool tls_asked_in_my_cnf(void);

/*
 * ODBC drivers ignore what they do not know, so this refuses an option about TLS that @driver does
 * not obey. Appends to @attributes what the others need to take effect.
 */
bool tls_add_odbc_attributes(GString *attributes, const char *driver, const Address *address,
                             GError **error);
