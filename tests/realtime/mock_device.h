/* A GPU that a test can stall or kill. The linker puts it in place of every device, and has it run
 * the CPU's convolver on ordinary memory, so it needs no driver. */
#ifndef WFX_TESTS_MOCK_DEVICE_H
#define WFX_TESTS_MOCK_DEVICE_H

#include <stdbool.h>

typedef enum test_device_state {
    TEST_DEVICE_WELL,
    TEST_DEVICE_STALLED, /* whoever waits for a block goes on waiting */
    TEST_DEVICE_DEAD,    /* every call fails */
} test_device_state;

/* Of all devices at once. [any thread] */
void test_device_set(test_device_state state);

/* Whether a thread is waiting for a stalled device. [any thread] */
bool test_device_holds_a_worker(void);

/* Lets other threads run. Unlike sched_yield(), it is quick on a busy machine too. */
void test_nap(void);

#endif
