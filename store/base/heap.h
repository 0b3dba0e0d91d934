/*
 * Keeps page faults, which cost more than decoding what a page holds, out of the way of the work.
 */
#pragma once

/* Call first of all, before any thread starts. */
void heap_tune(void);
