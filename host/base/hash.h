/* The FNV-1a hash, for short keys. It is not cryptographic. */
#ifndef WFX_BASE_HASH_H
#define WFX_BASE_HASH_H

#include <ctype.h>
#include <stddef.h>
#include <stdint.h>

#define WFX_HASH_START 0xCBF29CE484222325u

static inline uint64_t wfx_hash(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3u;
    return hash;
}

/* Hashes a name and its terminator, ignoring letter case. */
static inline uint64_t wfx_hash_name(uint64_t hash, const char *name)
{
    do
        hash = wfx_hash(hash, &(char){(char)tolower((unsigned char)*name)}, 1);
    while (*name++);
    return hash;
}

#endif
