/* What is agreed with the kernel when a mount starts. */
#pragma once

#include <fuse_lowlevel.h>

/* Call once the session is mounted, before its first request is read. */
void handshake_prepare(struct fuse_session *session);

void handle_init(void *data, struct fuse_conn_info *connection);
