/* Breaks each of the stand-in's rules in a child process, which must abort and name the rule. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/cuda_driver/rig.h"

enum { PAIR_BYTES = 2 * sizeof(float) };

static float gain = 1.0f;
static uint32_t offset;

static CUDA_KERNEL_NODE_PARAMS sound_launch(void)
{
    static void *arguments[] = {&rig.buffers[0], &gain, &offset, NULL};
    return rig_params("scale_and_add", arguments);
}

/* `offset_bytes` is NULL for a kernel that takes none. */
static void run_probe(const char *kernel, const int32_t *offset_bytes)
{
    rig_launch(rig_params(kernel, (void *[]){&rig.buffers[0], (void *)offset_bytes, NULL}));
}

static void *synchronise(void *unused)
{
    cuCtxSynchronize();
    return unused;
}

static void new_thread_sets_no_context(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, synchronise, NULL);
    pthread_join(thread, NULL);
}

static void upload_from_pageable_memory(void)
{
    cuMemcpyHtoDAsync(rig.buffers[0], &gain, sizeof gain, rig.up);
}

static void download_to_pageable_memory(void)
{
    cuMemcpyDtoHAsync(&gain, rig.buffers[0], sizeof gain, rig.down);
}

static void copy_past_the_end(void)
{
    rig_upload(rig.buffers[0] + 1);
}

static void refill_during_an_early_upload(void)
{
    rig_launch(sound_launch());
    rig_upload(rig.buffers[1]);
    cuStreamSynchronize(rig.compute);
    rig.in[0] = 2.0f;
}

static void free_under_a_kernel(void)
{
    rig_launch(sound_launch());
    cuMemFree(rig.buffers[0]);
}

static void free_under_a_download(void)
{
    rig_download(rig.buffers[0]);
    cuMemFreeHost(rig.out);
}

static void free_while_another_stream_hangs(void)
{
    rig_launch(sound_launch());
    setenv("WFX_STANDIN_HANG_AT", "1", 1);
    cuMemFree(rig.buffers[1]);
}

static void overfill_a_queue(void)
{
    const CUDA_KERNEL_NODE_PARAMS params = sound_launch();
    for (int i = 0; i < 2000; i++)
        rig_launch(params);
}

static void free_twice(void)
{
    cuMemFree(rig.buffers[0]);
}

static void use_a_destroyed_stream(void)
{
    cuStreamDestroy(rig.up);
    rig_upload(rig.buffers[0]);
}

static void use_a_destroyed_event(void)
{
    cuEventDestroy(rig.event);
    cuEventRecord(rig.event, rig.up);
}

static void unload_under_a_kernel(void)
{
    rig_launch(sound_launch());
    cuModuleUnload(rig.module);
}

static void launch_an_unloaded_kernel(void)
{
    const CUDA_KERNEL_NODE_PARAMS params = sound_launch();
    cuModuleUnload(rig.module);
    rig_launch(params);
}

static void too_few_arguments(void)
{
    rig_launch(rig_params("scale_and_add", (void *[]){&rig.buffers[0], &gain, NULL}));
}

static void too_many_arguments(void)
{
    rig_launch(rig_params("no_barrier", (void *[]){&rig.buffers[0], &gain, NULL}));
}

static void number_for_a_buffer(void)
{
    _Alignas(CUdeviceptr) uint32_t low_half[2] = {(uint32_t)rig.buffers[0] | 1};
    rig_launch(rig_params("no_barrier", (void *[]){low_half, NULL}));
}

static void buffer_for_a_number(void)
{
    void *arguments[] = {&rig.buffers[0], &gain, &rig.buffers[1], NULL};
    rig_launch(rig_params("scale_and_add", arguments));
}

static void too_many_groups(void)
{
    CUDA_KERNEL_NODE_PARAMS params = sound_launch();
    params.gridDimY = 65536;
    rig_launch(params);
}

static void too_many_threads(void)
{
    CUDA_KERNEL_NODE_PARAMS params = sound_launch();
    params.blockDimX = WFX_GPU_GROUP_THREADS + 1;
    rig_launch(params);
}

static void update_after_destroying_the_graph(void)
{
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    const CUDA_KERNEL_NODE_PARAMS params = sound_launch();
    cuGraphCreate(&graph, 0);
    CUgraphNode node = rig_add_node(graph, NULL, 1.0f, 0);
    cuGraphInstantiateWithFlags(&exec, graph, 0);
    cuGraphDestroy(graph);
    cuGraphExecKernelNodeSetParams(exec, node, &params);
}

static void launch_a_graph_on_freed_memory(void)
{
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    cuGraphCreate(&graph, 0);
    rig_add_node(graph, NULL, 1.0f, 0);
    cuGraphInstantiateWithFlags(&exec, graph, 0);
    cuMemFree(rig.buffers[0]);
    cuGraphLaunch(exec, rig.compute);
}

static void depend_on_another_graph(void)
{
    CUgraph graphs[2] = {NULL};
    cuGraphCreate(&graphs[0], 0);
    cuGraphCreate(&graphs[1], 0);
    rig_add_node(graphs[1], rig_add_node(graphs[0], NULL, 1.0f, 0), 1.0f, 0);
}

static void host_writes_before_pinned_memory(void)
{
    rig.in[-1] = 0.0f;
}

static void host_writes_after_pinned_memory(void)
{
    cuMemFreeHost(rig.out);
    cuMemHostAlloc((void **)&rig.out, RIG_BYTES - sizeof(float), 0);
    rig.out[RIG_FLOATS - 1] = 0.0f;
}

static void pageable_memory_for_a_buffer(void)
{
    rig_scale_and_add((uintptr_t)&gain, 1.0f, 0);
}

static void kernel_overruns_pinned_memory(void)
{
    rig_scale_and_add((uintptr_t)(rig.in + 1), 1.0f, 0);
}

static void half_a_pair_is_outside(void)
{
    cuMemFree(rig.buffers[0]);
    cuMemAlloc(&rig.buffers[0], RIG_BYTES - sizeof(float));
    run_probe("read_global", &(int32_t){RIG_BYTES - PAIR_BYTES});
}

static void kernel_overruns_a_buffer_in_a_larger_block(void)
{
    cuMemsetD8Async(rig.buffers[0], 0, RIG_BYTES - sizeof(float), rig.compute);
    rig_launch(sound_launch());
}

static void leak_memory(void)
{
    cuMemAlloc(&(CUdeviceptr){0}, 1);
}

static void leak_an_event(void)
{
    cuEventCreate(&(CUevent){NULL}, CU_EVENT_DISABLE_TIMING);
}

static void leak_a_graph(void)
{
    cuGraphCreate(&(CUgraph){NULL}, 0);
}

static void leak_the_context(void)
{
    cuDevicePrimaryCtxRetain(&(CUcontext){NULL}, 0);
}

typedef struct breach {
    const char *name; /* of a kernel in probes.cl, if there is no function */
    void (*commit)(void);
    const char *complaint;
} breach;

#define CALLING(function) #function, function

static breach breaches[] = {
    {CALLING(new_thread_sets_no_context), "cuCtxSynchronize without a current context"},
    {CALLING(upload_from_pageable_memory), "not inside pinned memory"},
    {CALLING(download_to_pageable_memory), "not inside pinned memory"},
    {CALLING(copy_past_the_end), "not inside device memory"},
    {CALLING(refill_during_an_early_upload), "pinned memory changed during its upload"},
    {CALLING(free_under_a_kernel), "freeing memory that queued work uses"},
    {CALLING(free_under_a_download), "freeing memory that queued work uses"},
    {CALLING(free_while_another_stream_hangs), "freeing would wait for ever"},
    {CALLING(overfill_a_queue), "a full queue would block"},
    {CALLING(free_twice), "freeing what was not allocated"},
    {CALLING(use_a_destroyed_stream), "not a live stream"},
    {CALLING(use_a_destroyed_event), "not a live event"},
    {CALLING(unload_under_a_kernel), "unloading a module that queued work uses"},
    {CALLING(launch_an_unloaded_kernel), "not a live function"},
    {CALLING(too_few_arguments), "too few arguments"},
    {CALLING(too_many_arguments), "too many arguments"},
    {CALLING(number_for_a_buffer), "argument 1 is not a buffer"},
    {CALLING(buffer_for_a_number), "argument 3 is a buffer"},
    {CALLING(too_many_groups), "the grid is out of limits"},
    {CALLING(too_many_threads), "the group is out of limits"},
    {CALLING(update_after_destroying_the_graph), "not a live graph node"},
    {CALLING(launch_a_graph_on_freed_memory), "argument 1 has been freed"},
    {CALLING(depend_on_another_graph), "a dependency is in another graph"},
    {CALLING(host_writes_before_pinned_memory), "a write before a buffer"},
    {CALLING(host_writes_after_pinned_memory), "a write after a buffer"},
    {CALLING(pageable_memory_for_a_buffer), "argument 1 is not a buffer"},
    {CALLING(kernel_overruns_pinned_memory), "scale_and_add: out-of-bounds global read of 4"},
    {CALLING(kernel_overruns_a_buffer_in_a_larger_block), "out-of-bounds global read of 4"},
    {CALLING(half_a_pair_is_outside), "read_global: out-of-bounds global read of 8"},
    {CALLING(leak_memory), "leaked: device memory"},
    {CALLING(leak_an_event), "leaked: event"},
    {CALLING(leak_a_graph), "leaked: graph"},
    {CALLING(leak_the_context), "leaked: context"},
    {"greedy", NULL, "too much shared memory"},
    {"skipped_barrier", NULL, "divergent barrier"},
    {"two_barriers", NULL, "divergent barrier"},
    {"partial_shuffle", NULL, "part of a warp shuffles"},
};

/* Returns the wait status of a child that commits the breach, and what it said. */
static int run_child(const breach *b, const int32_t *offset_bytes, char *said, size_t said_bytes)
{
    FILE *messages = tmpfile();
    assert_non_null(messages);
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        dup2(fileno(messages), STDERR_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        rig_open(NULL);
        if (b->commit)
            b->commit();
        else
            run_probe(b->name, offset_bytes);
        rig_close(NULL);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    rewind(messages);
    said[fread(said, 1, said_bytes - 1, messages)] = '\0';
    fclose(messages);
    return status;
}

static void expect_abort(const breach *b, const int32_t *offset_bytes)
{
    char said[1024];
    const int status = run_child(b, offset_bytes, said, sizeof said);
    if (!strstr(said, b->complaint))
        fail_msg("expected \"%s\", got \"%s\"", b->complaint, said);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

static void is_caught(void **state)
{
    expect_abort(*state, NULL);
}

/* Each kernel is first shown to pass at both ends of its array. */
static void every_kind_of_bad_access_is_caught(void **state)
{
    (void)state;
    static const struct {
        const char *kernel, *access;
    } probes[] = {
        {"read_global", "global read"}, {"write_global", "global write"},
        {"read_shared", "shared read"}, {"write_shared", "shared write"},
        {"read_local", "local read"},   {"read_constant", "global read"},
    };
    static const struct {
        int32_t offset_bytes;
        const char *fault;
    } places[] = {
        {0, NULL},
        {RIG_BYTES - PAIR_BYTES, NULL},
        {sizeof(float), "misaligned"},
        {RIG_BYTES, "out-of-bounds"},
        {-PAIR_BYTES, "out-of-bounds"},
        {1 << 22, "out-of-bounds"},
    };
    for (size_t p = 0; p < sizeof probes / sizeof *probes; p++) {
        for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
            char text[1024];
            const breach b = {probes[p].kernel, NULL, text};
            if (places[i].fault) {
                snprintf(text, sizeof text, "%s: %s %s of 8 bytes", b.name, places[i].fault,
                         probes[p].access);
                expect_abort(&b, &places[i].offset_bytes);
            } else if (run_child(&b, &places[i].offset_bytes, text, sizeof text) != 0) {
                fail_msg("%s was stopped inside its array: %s", b.name, text);
            }
        }
    }
}

int main(void)
{
    enum { COUNT = sizeof breaches / sizeof *breaches };
    struct CMUnitTest tests[COUNT + 1] = {[COUNT] =
                                              cmocka_unit_test(every_kind_of_bad_access_is_caught)};
    for (size_t i = 0; i < COUNT; i++)
        tests[i] = (struct CMUnitTest){breaches[i].name, is_caught, .initial_state = &breaches[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
