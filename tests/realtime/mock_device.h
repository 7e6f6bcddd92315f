/* A GPU that a test can stall or kill. Its buffers are ordinary memory and its only kernels are the
 * engine's mixes, built as C, so it needs no driver. */
#ifndef WFX_TESTS_MOCK_DEVICE_H
#define WFX_TESTS_MOCK_DEVICE_H

#include "host/device/device.h"

typedef enum test_device_state {
    TEST_DEVICE_WELL,
    TEST_DEVICE_STALLED, /* a worker that waits for a block goes on waiting */
    TEST_DEVICE_DEAD,    /* every call fails */
} test_device_state;

/* Release it with wfx_device_close(). */
wfx_status test_device_open(wfx_device **out, wfx_error *err);

/* Of all devices at once. A stall does not hold the thread that calls this, since the mock has no
 * time-out to end its wait. [any thread] */
void test_device_set(test_device_state state);

/* What any call returns: a failure once the devices are dead. [any thread] */
wfx_status test_device_answer(wfx_error *err);

/* How many calls this thread has made of any device. */
uint64_t test_device_calls(void);

/* Whether a thread is waiting for a stalled device. [any thread] */
bool test_device_holds_a_worker(void);

/* Lets other threads run. Unlike sched_yield(), it is quick on a busy machine too. */
void test_nap(void);

#endif
