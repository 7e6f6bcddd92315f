#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/cuda_driver/standin.h"

enum { MAX_STREAMS = 32, GUARD_BYTES = 1 << 20, FATBIN_HEADER_BYTES = 16 };

typedef enum kind { UPLOAD, KERNEL, DOWNLOAD, FILL, FOLLOW } kind;

/* A place in a stream: it has passed once that many operations are done. */
struct CUevent_st {
    CUstream stream;
    size_t count;
};

typedef struct operation {
    struct operation *next;
    kind kind;
    void *to, *staged;
    const void *from;
    size_t bytes;
    int fill;
    struct CUevent_st after;
    const standin_kernel *kernel;
    unsigned groups[2], threads;
    uint64_t values[WFX_GPU_MAX_ARGS];
} operation;

struct CUstream_st {
    bool live;
    operation *first, *last;
    size_t queued, done, pending[FOLLOW + 1];
};

typedef struct block {
    struct block *next;
    char *start, *mapping;
    size_t bytes, mapped_bytes;
    bool pinned;
} block;

static struct CUstream_st streams[MAX_STREAMS]; /* the first is the legacy stream */
static block *blocks;
static size_t used_bytes, calls, launches, overlapped, objects, retains;
static bool initialised;
static _Thread_local CUcontext current;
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

static size_t setting(const char *name, size_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static size_t memory_bytes(void)
{
    return setting("WFX_STANDIN_MEMORY", (size_t)4 << 30);
}

static void leave(const bool *failed)
{
    (void)failed;
    pthread_mutex_unlock(&lock);
}

static bool enter(const char *function, bool allowed)
{
    pthread_mutex_lock(&lock);
    require(allowed, "%s without cuInit or a current context", function);
    return ++calls >= setting("WFX_STANDIN_FAIL_AT", SIZE_MAX);
}

/* A call that releases still does so on a failed device; any other returns at once. */
#define RELEASING(allowed) \
    __attribute__((cleanup(leave))) const bool failed = enter(__func__, allowed)
#define RESULT (failed ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS)
#define CALL(allowed)   \
    RELEASING(allowed); \
    if (failed)         \
    return RESULT
#define IN_CONTEXT (current && retains)

__attribute__((destructor)) static void finish(void)
{
    const char *path = getenv("WFX_STANDIN_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "calls=%zu launches=%zu overlapped=%zu\n", calls, launches, overlapped);
        fclose(log);
    }
    require(!retains, "the context leaked");
}

static void advance(struct CUevent_st until)
{
    for (CUstream stream = until.stream; stream && stream->done < until.count; stream->done++) {
        operation *op = stream->first;
        void *values[WFX_GPU_MAX_ARGS];
        for (int i = 0; i < WFX_GPU_MAX_ARGS; i++)
            values[i] = &op->values[i];
        if (op->kind == FOLLOW)
            advance(op->after);
        else if (op->kind == KERNEL)
            standin_run(op->kernel, op->groups, op->threads, values);
        else if (op->kind == FILL)
            memset(op->to, op->fill, op->bytes);
        else
            memcpy(op->to, op->from, op->bytes);
        stream->first = op->next;
        stream->pending[op->kind]--;
        free(op->staged);
        free(op);
    }
}

static struct CUevent_st end_of(CUstream stream)
{
    require(!stream || stream->live, "a destroyed stream is used");
    return stream ? (struct CUevent_st){stream, stream->queued}
                  : (struct CUevent_st){streams, streams->queued};
}

static CUresult queue(CUstream stream, operation wanted)
{
    stream = end_of(stream).stream;
    operation *op = malloc(sizeof *op);
    require(op, "the stand-in is out of memory");
    *op = wanted;
    *(stream->first ? &stream->last->next : &stream->first) = op;
    stream->last = op;
    stream->queued++;
    stream->pending[op->kind]++;

    unsigned kinds = 0, busy = 0;
    for (CUstream s = streams; s < streams + MAX_STREAMS; s++) {
        for (int k = UPLOAD; k <= DOWNLOAD; k++)
            kinds |= (unsigned)(s->pending[k] > 0) << k;
        busy += s->pending[UPLOAD] || s->pending[KERNEL] || s->pending[DOWNLOAD];
    }
    overlapped += op->kind <= DOWNLOAD && kinds == 7 && busy >= 3;
    return CUDA_SUCCESS;
}

static char *span(uintptr_t address, size_t bytes, bool pinned)
{
    for (block *b = blocks; b; b = b->next) {
        const size_t offset = address - (uintptr_t)b->start;
        if (b->pinned == pinned && offset < b->bytes && bytes <= b->bytes - offset)
            return b->start + offset;
    }
    standin_violation("%zu bytes are not inside %s memory", bytes, pinned ? "pinned" : "device");
}

/* Poisoned with NaNs, and ending against pages that fault. */
static void *map_block(size_t bytes, bool pinned)
{
    require(bytes > 0, "an empty allocation");
    if (bytes > memory_bytes() - (pinned ? 0 : used_bytes))
        return NULL;
    const size_t open_bytes = (bytes + 4095) / 4096 * 4096;
    block *b = malloc(sizeof *b);
    char *mapping =
        mmap(NULL, open_bytes + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(b && mapping != MAP_FAILED &&
                !mprotect(mapping + GUARD_BYTES, open_bytes, PROT_READ | PROT_WRITE),
            "the stand-in is out of memory");
    memset(mapping + GUARD_BYTES, 0xff, open_bytes);
    *b = (block){blocks,
                 mapping + GUARD_BYTES + (open_bytes - bytes) / 16 * 16,
                 mapping,
                 bytes,
                 open_bytes + 2 * GUARD_BYTES,
                 pinned};
    blocks = b;
    used_bytes += pinned ? 0 : bytes;
    return b->start;
}

static void unmap_block(uintptr_t address, bool pinned)
{
    block **link = &blocks;
    while (*link && ((uintptr_t)(*link)->start != address || (*link)->pinned != pinned))
        link = &(*link)->next;
    block *b = *link;
    require(b, "freeing what was not allocated");
    for (char *p = b->mapping + GUARD_BYTES; p < b->start; p++)
        require(*p == (char)0xff, "a write before a buffer");
    for (char *p = b->start + b->bytes; (uintptr_t)p % 16; p++)
        require(*p == (char)0xff, "a write after a buffer");
    *link = b->next;
    used_bytes -= pinned ? 0 : b->bytes;
    munmap(b->mapping, b->mapped_bytes);
    free(b);
}

CUresult cuInit(unsigned Flags)
{
    CALL(Flags == 0);
    initialised = true;
    return RESULT;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    CALL(true);
    *driverVersion = CUDA_VERSION;
    return RESULT;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error ? "a stand-in's error" : "no error";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    CALL(initialised);
    *count = 1;
    return RESULT;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    CALL(initialised);
    *device = 0;
    return ordinal ? CUDA_ERROR_INVALID_DEVICE : RESULT;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    CALL(initialised);
    snprintf(name, (size_t)len, "Stand-in GPU %d", dev);
    return RESULT;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    CALL(initialised && !dev);
    *bytes = memory_bytes();
    return RESULT;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    CALL(initialised && !dev);
    *pi = attrib == CU_DEVICE_ATTRIBUTE_CLOCK_RATE                 ? 1000000
          : attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0
                                                                   : 8;
    return RESULT;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    CALL(initialised && !dev);
    retains++;
    *pctx = (CUcontext)&retains;
    return RESULT;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    RELEASING(retains && !dev);
    retains--;
    require(retains || (!blocks && !objects), "memory, a stream, an event or a module leaked");
    return RESULT;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    RELEASING(initialised);
    current = ctx;
    return RESULT;
}

CUresult cuCtxSynchronize(void)
{
    RELEASING(IN_CONTEXT);
    for (CUstream s = streams + MAX_STREAMS - 1; s > streams; s--)
        advance((struct CUevent_st){s, s->queued});
    advance(end_of(NULL));
    return RESULT;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    CALL(IN_CONTEXT);
    require(Flags == CU_STREAM_NON_BLOCKING, "only non-blocking streams are modelled");
    CUstream stream = streams + 1;
    while (stream->live)
        require(++stream < streams + MAX_STREAMS, "too many streams");
    stream->live = true;
    objects++;
    *phStream = stream;
    return RESULT;
}

CUresult cuStreamDestroy(CUstream hStream)
{
    RELEASING(IN_CONTEXT);
    advance(end_of(hStream));
    hStream->live = false;
    objects--;
    return RESULT;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    CALL(IN_CONTEXT);
    advance(end_of(hStream));
    return RESULT;
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    CALL(IN_CONTEXT && !Flags);
    return queue(hStream, (operation){.kind = FOLLOW, .after = *hEvent});
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    CALL(IN_CONTEXT);
    (void)Flags;
    *phEvent = calloc(1, sizeof **phEvent);
    objects++;
    return RESULT;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    RELEASING(IN_CONTEXT);
    free(hEvent);
    objects--;
    return RESULT;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    CALL(IN_CONTEXT);
    *hEvent = end_of(hStream);
    return RESULT;
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    CALL(IN_CONTEXT);
    advance(*hEvent);
    return RESULT;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    CALL(IN_CONTEXT);
    *dptr = (uintptr_t)map_block(bytesize, false);
    return *dptr ? RESULT : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    RELEASING(IN_CONTEXT);
    unmap_block(dptr, false);
    return RESULT;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    CALL(IN_CONTEXT && !Flags);
    *pp = map_block(bytesize, true);
    return *pp ? RESULT : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFreeHost(void *p)
{
    RELEASING(IN_CONTEXT);
    unmap_block((uintptr_t)p, true);
    return RESULT;
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    CALL(IN_CONTEXT);
    return queue(
        hStream,
        (operation){.kind = FILL, .to = span(dstDevice, N, false), .bytes = N, .fill = uc});
}

/* Returns once the data is staged, as the real one may. */
CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount)
{
    CALL(IN_CONTEXT);
    void *staged = malloc(ByteCount);
    require(staged, "the stand-in is out of memory");
    memcpy(staged, srcHost, ByteCount);
    return queue(NULL, (operation){.kind = UPLOAD,
                                   .to = span(dstDevice, ByteCount, false),
                                   .from = staged,
                                   .staged = staged,
                                   .bytes = ByteCount});
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream)
{
    CALL(IN_CONTEXT);
    return queue(hStream, (operation){.kind = UPLOAD,
                                      .to = span(dstDevice, ByteCount, false),
                                      .from = span((uintptr_t)srcHost, ByteCount, true),
                                      .bytes = ByteCount});
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    CALL(IN_CONTEXT);
    return queue(hStream, (operation){.kind = DOWNLOAD,
                                      .to = span((uintptr_t)dstHost, ByteCount, true),
                                      .from = span(srcDevice, ByteCount, false),
                                      .bytes = ByteCount});
}

/* A fatbin's header ends in the size of the rest. */
CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    CALL(IN_CONTEXT);
    for (const standin_program *const *p = standin_programs; *p; p++) {
        const uint64_t *known = (*p)->embedded->cuda_fatbin;
        if (!memcmp(known, image, FATBIN_HEADER_BYTES) &&
            !memcmp(known, image, FATBIN_HEADER_BYTES + known[1])) {
            *module = (CUmodule)*p;
            objects++;
            return RESULT;
        }
    }
    return CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    RELEASING(IN_CONTEXT && hmod);
    objects--;
    return RESULT;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    CALL(IN_CONTEXT);
    for (const standin_kernel *k = ((standin_program *)hmod)->kernels; k->name; k++)
        if (strcmp(k->name, name) == 0) {
            *hfunc = (CUfunction)k;
            return RESULT;
        }
    return CUDA_ERROR_NOT_FOUND;
}

/* warpfx ends its parameters with NULL, which lets them be counted. */
CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    CALL(IN_CONTEXT);
    const standin_kernel *kernel = (standin_kernel *)f;
    operation op = {
        .kind = KERNEL, .kernel = kernel, .groups = {gridDimX, gridDimY}, .threads = blockDimX};
    require(gridDimX && gridDimX <= INT32_MAX && gridDimY && gridDimY <= 65535 && gridDimZ == 1 &&
                blockDimX && blockDimX <= WFX_GPU_GROUP_THREADS && blockDimY == 1 &&
                blockDimZ == 1 && !extra,
            "%s: launch limits", kernel->name);
    require(kernel->shared_bytes + sharedMemBytes <= WFX_GPU_SHARED_BYTES,
            "%s: too much shared memory", kernel->name);
    for (size_t i = 0; kernel->types[i]; i++) {
        require(kernelParams[i], "%s: too few arguments", kernel->name);
        memcpy(&op.values[i], kernelParams[i], kernel->types[i] == 'p' ? 8 : 4);
        if (kernel->types[i] == 'p' && op.values[i])
            span(op.values[i], 0, false);
    }
    require(!kernelParams[strlen(kernel->types)], "%s: too many arguments", kernel->name);
    launches++;
    return queue(hStream, op);
}
