#include "host/page/undo_stack.h"

#include <stdlib.h>
#include <string.h>

void wfx_snapshot_release(wfx_snapshot *snapshot)
{
    wfx_spec_destroy(snapshot->spec);
    wfx_spec_destroy(snapshot->loaded);
    free(snapshot->key);
    free(snapshot->preset);
    free(snapshot->preset_path);
}

static void shorten(wfx_undo_stack *stack, size_t count)
{
    while (stack->count > count)
        wfx_snapshot_release(&stack->steps[--stack->count]);
}

void wfx_undo_stack_push(wfx_undo_stack *stack, wfx_snapshot before)
{
    shorten(stack, stack->undos);
    if (stack->count == WFX_MOST_UNDOS) {
        wfx_snapshot_release(stack->steps);
        memmove(stack->steps, stack->steps + 1, --stack->count * sizeof before);
    }
    stack->steps[stack->count++] = before;
    stack->undos = stack->count;
}

wfx_snapshot *wfx_undo_stack_next(wfx_undo_stack *stack, bool back)
{
    if (back)
        return stack->undos > 0 ? &stack->steps[stack->undos - 1] : NULL;
    return stack->undos < stack->count ? &stack->steps[stack->undos] : NULL;
}

void wfx_undo_stack_step(wfx_undo_stack *stack, bool back, wfx_snapshot before)
{
    wfx_snapshot *taken = &stack->steps[back ? --stack->undos : stack->undos++];
    wfx_snapshot_release(taken);
    *taken = before;
}

void wfx_undo_stack_clear(wfx_undo_stack *stack)
{
    shorten(stack, 0);
    stack->undos = 0;
}
