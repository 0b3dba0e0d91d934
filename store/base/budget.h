/* One allowance, for the whole process, for memory that would otherwise grow with the input. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* False if @bytes do not fit: the caller then goes to disk. */
bool budget_take(size_t bytes);
void budget_return(size_t bytes);

/* Replaces the allowance, so that tests reach the paths of large input. Returns the old one. */
size_t budget_resize(size_t bytes);
