/* The keys, region and endpoint for S3, from where the AWS command line takes them. */
#pragma once

#include "store/base/error.h"

/* Starts zeroed. */
typedef struct {
    char *key_id, *secret;
    char *token; /* may be NULL */
    char *region;
    char *endpoint;  /* an http or https URL without a final slash; NULL for AWS itself */
    char *ca_bundle; /* NULL for the system's certificates */
    int attempts;    /* of each request */
} AwsSettings;

/* Reads variables and files. It runs no program, and asks no server. */
bool aws_settings_read(AwsSettings *settings, GError **error);
void aws_settings_clear(AwsSettings *settings);

/* The URL that the keys of @bucket follow, after a slash. */
char *aws_bucket_url(const AwsSettings *settings, const char *bucket);
