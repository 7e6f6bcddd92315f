/* The fibers' stacks, and the switch between them. */
#include "tests/cuda_driver/driver.h"

/* The odd length keeps the stacks out of each other's cache sets. */
enum { STACK_WORDS = 8192 + 8 };
static _Alignas(16) uintptr_t stacks[WFX_GPU_GROUP_THREADS][STACK_WORDS];

/* swapcontext() makes a system call each time, which is slow over a render's many barriers. */
#if defined(__x86_64__)

enum { SAVED_REGISTERS = 6 };
static void *stack_pointers[SCHEDULER + 1];

__attribute__((visibility("hidden"))) void standin_swap_stacks(void **save, void *resume);
__asm__(".pushsection .text\nstandin_swap_stacks:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n.popsection");

void standin_make_fiber(unsigned thread, void (*entry)(void))
{
    stacks[thread][STACK_WORDS - 2] = (uintptr_t)entry;
    stack_pointers[thread] = &stacks[thread][STACK_WORDS - 2 - SAVED_REGISTERS];
}

void standin_switch(unsigned from, unsigned to)
{
    standin_swap_stacks(&stack_pointers[from], stack_pointers[to]);
}

#else

#include <ucontext.h>

static ucontext_t contexts[SCHEDULER + 1];

void standin_make_fiber(unsigned thread, void (*entry)(void))
{
    getcontext(&contexts[thread]);
    contexts[thread].uc_stack = (stack_t){.ss_sp = stacks[thread], .ss_size = sizeof *stacks};
    makecontext(&contexts[thread], entry, 0);
}

void standin_switch(unsigned from, unsigned to)
{
    swapcontext(&contexts[from], &contexts[to]);
}

#endif
