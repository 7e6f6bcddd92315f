/* Integers and identifiers as files store them. */
#ifndef WFX_IO_BYTES_H
#define WFX_IO_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static inline uint64_t wfx_load(const unsigned char *at, size_t bytes, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < bytes; i++)
        value = value << 8 | at[big_endian ? i : bytes - 1 - i];
    return value;
}

static inline uint64_t wfx_load_le(const unsigned char *at, size_t bytes)
{
    return wfx_load(at, bytes, false);
}

static inline void wfx_store(unsigned char *at, size_t bytes, bool big_endian, uint64_t value)
{
    for (size_t i = 0; i < bytes; i++)
        at[big_endian ? bytes - 1 - i : i] = (unsigned char)(value >> 8 * i);
}

static inline void wfx_store_le(unsigned char *at, size_t bytes, uint64_t value)
{
    wfx_store(at, bytes, false, value);
}

static inline void wfx_put_le(FILE *to, size_t bytes, uint64_t value)
{
    unsigned char stored[8];
    wfx_store_le(stored, bytes, value);
    fwrite(stored, 1, bytes, to);
}

/* Whether four bytes are one of those in a list such as "fmt |data". */
static inline bool wfx_id_is(const void *id, const char *list)
{
    for (; memcmp(id, list, 4) != 0; list += 5)
        if (!list[4])
            return false;
    return true;
}

static inline bool wfx_id_is_text(const unsigned char *id)
{
    for (size_t i = 0; i < 4; i++)
        if (id[i] < ' ' || id[i] > '~')
            return false;
    return true;
}

/* An ID3v2 size has seven bits to the byte. */
static inline uint32_t wfx_load_id3_size(const unsigned char *at)
{
    return (at[0] & 127u) << 21 | (at[1] & 127u) << 14 | (at[2] & 127u) << 7 | (at[3] & 127u);
}

#endif
