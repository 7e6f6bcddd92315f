/* What every call passes through: the lock, injected errors, the counts and the list of handles. */
#include <pthread.h>

#include "tests/cuda_driver/driver.h"

typedef struct handle_entry {
    struct handle_entry *next;
    const char *type;
    void *handle;
} handle_entry;

standin_tally standin_counts;
static handle_entry *handles;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void standin_violation(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("CUDA contract violated: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

size_t standin_setting(const char *name, size_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

void *standin_calloc(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    require(memory, "the stand-in is out of memory");
    return memory;
}

bool standin_is_hung(void)
{
    return standin_counts.calls >= standin_setting("WFX_STANDIN_HANG_AT", SIZE_MAX);
}

CUresult standin_enter(const char *function, bool needs_context)
{
    /* Before the lock, which a thread of the parent's may have held. */
    if (standin_is_forked())
        return CUDA_ERROR_NOT_INITIALIZED;
    pthread_mutex_lock(&lock);
    if (strcmp(function, "cuInit") != 0 && strcmp(function, "cuDriverGetVersion") != 0)
        standin_require_init(function);
    if (needs_context)
        standin_require_context(function);
    const size_t call = ++standin_counts.calls;
    const bool fails = call >= standin_setting("WFX_STANDIN_FAIL_AT", SIZE_MAX) ||
                       call == standin_setting("WFX_STANDIN_FAIL_ONCE_AT", 0);
    return fails ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
}

void standin_leave(const CUresult *result)
{
    if (*result != CUDA_ERROR_NOT_INITIALIZED)
        pthread_mutex_unlock(&lock);
}

void standin_count_context_query(void)
{
    pthread_mutex_lock(&lock);
    standin_counts.context_queries++;
    pthread_mutex_unlock(&lock);
}

standin_tally standin_read_counts(void)
{
    pthread_mutex_lock(&lock);
    const standin_tally counts = standin_counts;
    pthread_mutex_unlock(&lock);
    return counts;
}

void *standin_create(const char *type, size_t bytes)
{
    handle_entry *entry = standin_calloc(sizeof *entry);
    *entry = (handle_entry){handles, type, standin_calloc(bytes)};
    handles = entry;
    return entry->handle;
}

static handle_entry **link_to(const char *type, const void *handle)
{
    handle_entry **link = &handles;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    require(*link && strcmp((*link)->type, type) == 0, "not a live %s", type);
    return link;
}

void standin_check(const char *type, const void *handle)
{
    link_to(type, handle);
}

void standin_destroy(const char *type, void *handle)
{
    handle_entry **link = link_to(type, handle);
    handle_entry *entry = *link;
    *link = entry->next;
    free(entry->handle);
    free(entry);
}

void standin_require_no_handles(void)
{
    require(!handles, "leaked: %s", handles->type);
}

static size_t overlaps(standin_kind a, standin_kind b)
{
    return standin_counts.overlaps[a][b] + standin_counts.overlaps[b][a];
}

__attribute__((destructor)) static void write_log(void)
{
    const char *path = getenv("WFX_STANDIN_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (!log)
        return;
    const standin_tally *n = &standin_counts;
    fprintf(log, "calls=%zu allocations=%zu uploads=%zu downloads=%zu launches=%zu ", n->calls,
            n->allocations, n->uploads, n->downloads, n->launches);
    fprintf(log, "frees=%zu device_syncs=%zu stream_waits=%zu event_waits=%zu ", n->frees,
            n->device_syncs, n->stream_waits, n->event_waits);
    fprintf(log, "context_queries=%zu ", n->context_queries);
    fprintf(log, "fatbin_loads=%zu ptx_loads=%zu ", n->fatbin_loads, n->ptx_loads);
    fprintf(log, "instantiations=%zu node_updates=%zu graph_launches=%zu ", n->instantiations,
            n->node_updates, n->graph_launches);
    fprintf(log, "upload_with_kernel=%zu kernel_with_download=%zu upload_with_download=%zu\n",
            overlaps(UPLOAD, KERNEL_RUN), overlaps(KERNEL_RUN, DOWNLOAD),
            overlaps(UPLOAD, DOWNLOAD));
    fclose(log);
}
