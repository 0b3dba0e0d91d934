#include "store/base/budget.h"

#include <stdatomic.h>

/* Leaves most of 256 MB to the blocks in flight, SQLite's caches and the allocator's slack. */
static atomic_size_t allowance = 96 << 20;
static atomic_size_t taken;

bool budget_take(size_t bytes)
{
    if (atomic_fetch_add(&taken, bytes) + bytes <= atomic_load(&allowance))
        return true;
    budget_return(bytes);
    return false;
}

void budget_return(size_t bytes)
{
    atomic_fetch_sub(&taken, bytes);
}

size_t budget_resize(size_t bytes)
{
    return atomic_exchange(&allowance, bytes);
}
