/* SPDX-License-Identifier: GPL-2.0-only */
/* The checker's view of the driver's memory. */
#ifndef SHIM_HEAP_H
#define SHIM_HEAP_H

#include <stddef.h>

/* Copying these bytes out and back again restores the driver, except under ASan. */
void *heap_start(void);
size_t heap_bytes(void);

unsigned int heap_blocks(void);
/* That allocation from now fails; zero disarms. Returns what was left of the last count. */
unsigned int heap_fail_in(unsigned int allocations);

#endif /* SHIM_HEAP_H */
