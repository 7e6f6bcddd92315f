/* Denormal numbers, which every decaying tail reaches, can slow arithmetic a hundredfold. */
#ifndef WFX_BASE_DENORMALS_H
#define WFX_BASE_DENORMALS_H

#include <stdint.h>

/* The calling thread's floating-point control register, and its bits that flush to zero. */
#if defined(__x86_64__)
enum { WFX_FLUSH_TO_ZERO = 0x8040 };

static inline uint32_t wfx_float_mode(void)
{
    return __builtin_ia32_stmxcsr();
}

static inline void wfx_set_float_mode(uint32_t mode)
{
    __builtin_ia32_ldmxcsr(mode);
}
#elif defined(__aarch64__)
enum { WFX_FLUSH_TO_ZERO = 1 << 24 };

static inline uint32_t wfx_float_mode(void)
{
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return (uint32_t)mode;
}

static inline void wfx_set_float_mode(uint32_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode));
}
#else
#error "warpfx runs on x86-64 and AArch64"
#endif

/* Returns the mode to restore. */
static inline uint32_t wfx_flush_denormals(void)
{
    const uint32_t mode = wfx_float_mode();
    wfx_set_float_mode(mode | WFX_FLUSH_TO_ZERO);
    return mode;
}

#endif
