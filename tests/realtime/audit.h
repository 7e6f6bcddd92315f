/* An audio thread that is watched. The allocator and the locks are replaced for the whole process,
 * libraries included, and a seccomp filter traps that thread's system calls. */
#ifndef WFX_TESTS_AUDIT_H
#define WFX_TESTS_AUDIT_H

#include <stdint.h>

typedef struct test_offences {
    unsigned heap_calls;
    unsigned locks;        /* even those that did not have to wait */
    unsigned system_calls; /* other than waking a thread, or reading the clock */
    int last_system_call;
} test_offences;

/* Runs the function on the audio thread, and waits for it. A trapped call is not carried out. */
void test_audit(void (*function)(void *context), void *context);

/* From now on it may wake a sandboxed plugin, and wait for the lock that lends it its priority, if
 * the wait is bound to end within so long. */
void test_audit_allow_sandbox(double seconds);

/* Since the last call. */
test_offences test_take_offences(void);

/* What all threads have allocated and not freed. */
int64_t test_heap_bytes(void);

#endif
