/* The mistakes that complete.c can make. */
#ifndef WFX_TESTS_NATIVE_COMPLETE_H
#define WFX_TESTS_NATIVE_COMPLETE_H

typedef enum complete_fault {
    NO_FAULT,
    LONG_DECAY,
    LOW_RATE,
    ENDLESS_GLIDE,
    ODD_BLOCK,
    LATE_HEAD,
    NO_SLACK,
    STRAY_OUTPUT,
    NO_RESET,
    NO_GLIDE,
    FAULT_COUNT,
} complete_fault;

#endif
