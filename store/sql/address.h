/* The URL of a database server, with its secrets set apart. No message here quotes the URL. */
#pragma once

#include "store/base/error.h"

/* The parts are decoded, and NULL where they are left out. */
typedef struct {
    char *scheme, *user, *password, *host, *port, *database;
    GHashTable *options; /* what follows the ?, except the user and the password */
    char *harmless;      /* the URL with only the parts that are known to be no secret */
    char *shown; /* the same, with ... for any lost option but a password: to print or store */
} Address;

/* Whether @text starts with a scheme and ://. */
bool address_is_url(const char *text);

/* Whether an option is among those of `harmless`. Both arguments are decoded. */
bool address_option_is_harmless(const char *name, const char *value);

/* Refuses a `shown` that has lost an option. */
Address *address_parse(const char *url, GError **error);
void address_free(Address *address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Address, address_free)
