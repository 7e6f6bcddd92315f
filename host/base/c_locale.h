/* The C locale, in which numbers have a decimal point whatever locale the program has set. */
#ifndef WFX_BASE_C_LOCALE_H
#define WFX_BASE_C_LOCALE_H

#include <locale.h>

/* glibc and musl return a static object for it, so this cannot fail and needs no freelocale(). */
static inline locale_t wfx_c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

#endif
