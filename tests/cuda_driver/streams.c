/* Streams and events. Nothing runs until the host waits, and then the newest work that is ready
 * goes first, so that whatever was left unordered happens the wrong way round. */
#include "tests/cuda_driver/driver.h"

typedef struct operation {
    struct operation *next;
    size_t serial;
    standin_time after;
    standin_work work;
} operation;

/* Operations stay on the list, run or not, until the host has waited for them. */
typedef struct lane {
    bool taken;
    operation *first, *next_to_run, *last;
    standin_time end;
} lane;

struct CUstream_st {
    size_t lane;
};

struct CUevent_st {
    standin_time time;
};

enum { MAX_QUEUED = 1024 };

static lane lanes[MAX_STREAMS]; /* the first is the legacy stream's */
static standin_time finished;

static size_t lane_of(CUstream stream)
{
    if (!stream || stream == CU_STREAM_LEGACY)
        return 0;
    standin_check("stream", stream);
    return stream->lane;
}

static void merge(standin_time *into, const standin_time *other)
{
    for (size_t s = 0; s < MAX_STREAMS; s++)
        if (into->count[s] < other->count[s])
            into->count[s] = other->count[s];
}

static bool has_passed(const standin_time *time)
{
    for (size_t s = 0; s < MAX_STREAMS; s++)
        if (finished.count[s] < time->count[s])
            return false;
    return true;
}

static bool comes_before(const operation *op, size_t its_lane, const standin_time *time)
{
    return op->after.count[its_lane] < time->count[its_lane];
}

standin_time standin_end_of(CUstream stream)
{
    return lanes[lane_of(stream)].end;
}

void standin_follow(CUstream stream, const standin_time *time)
{
    merge(&lanes[lane_of(stream)].end, time);
}

static void count_overlaps(const operation *new)
{
    bool unordered[KIND_COUNT] = {0};
    for (size_t s = 0; s < MAX_STREAMS; s++) {
        if (!lanes[s].first || comes_before(lanes[s].last, s, &new->after))
            continue;
        for (const operation *op = lanes[s].first; op; op = op->next)
            unordered[op->work.kind] |= !comes_before(op, s, &new->after);
    }
    for (int kind = 0; kind < KIND_COUNT; kind++)
        standin_counts.overlaps[new->work.kind][kind] += unordered[kind];
}

void standin_queue(CUstream stream, standin_work work)
{
    static size_t serial;
    if (standin_setting("WFX_STANDIN_IDLE", 0)) {
        free(work.staged);
        return;
    }
    const size_t s = lane_of(stream);
    lane *l = &lanes[s];
    require(l->end.count[s] - finished.count[s] < MAX_QUEUED, "a full queue would block");
    operation *op = standin_calloc(sizeof *op);
    *op = (operation){.serial = serial++, .after = l->end, .work = work};
    count_overlaps(op);
    standin_counts.device_syncs += s == 0;

    *(l->first ? &l->last->next : &l->first) = op;
    l->last = op;
    if (!l->next_to_run)
        l->next_to_run = op;
    l->end.count[s]++;
}

static bool uses(const standin_work *work, uintptr_t start, size_t bytes)
{
    if (work->kind != KERNEL_RUN)
        return (uintptr_t)work->to - start < bytes || (uintptr_t)work->from - start < bytes;
    for (size_t i = 0; work->launch.kernel->types[i]; i++)
        if (work->launch.kernel->types[i] == 'p' && work->launch.values[i] - start < bytes)
            return true;
    return (uintptr_t)work->launch.function - start < bytes;
}

bool standin_is_in_use(const void *start, size_t bytes)
{
    for (size_t s = 0; s < MAX_STREAMS; s++)
        for (const operation *op = lanes[s].first; op; op = op->next)
            if (uses(&op->work, (uintptr_t)start, bytes))
                return true;
    return false;
}

void standin_require_no_hang(void)
{
    for (size_t s = 1; s < MAX_STREAMS; s++)
        require(!standin_is_hung() || !lanes[s].next_to_run, "freeing would wait for ever");
}

/* Work that the wait does not need may overtake work that it does, and overwrite its input. Only
 * downloads never run early, which would hide a wait that the host left out. */
static size_t newest_ready_lane(const standin_time *until)
{
    size_t newest = MAX_STREAMS;
    for (size_t s = 0; s < MAX_STREAMS; s++) {
        const operation *op = lanes[s].next_to_run;
        if (op && has_passed(&op->after) &&
            (op->work.kind != DOWNLOAD || comes_before(op, s, until)) &&
            (newest == MAX_STREAMS || op->serial > lanes[newest].next_to_run->serial))
            newest = s;
    }
    return newest;
}

static void run_next(size_t s, const standin_time *until)
{
    operation *op = lanes[s].next_to_run;
    standin_work *work = &op->work;
    if (work->kind == KERNEL_RUN)
        standin_run(&work->launch);
    else if (work->kind == FILL)
        standin_fill(work->to, work->fill, work->bytes);
    else
        memcpy(work->to, work->from, work->bytes);

    /* The host cannot know that an early upload is over, so it must still leave the source be. */
    if (work->kind == UPLOAD && !work->staged && !comes_before(op, s, until))
        work->staged = memcpy(standin_calloc(work->bytes), work->from, work->bytes);
    lanes[s].next_to_run = op->next;
    finished.count[s]++;
}

static void retire(const standin_time *until)
{
    for (size_t s = 0; s < MAX_STREAMS; s++)
        while (lanes[s].first && comes_before(lanes[s].first, s, until)) {
            operation *op = lanes[s].first;
            require(!op->work.staged || !memcmp(op->work.staged, op->work.from, op->work.bytes),
                    "pinned memory changed during its upload");
            lanes[s].first = op->next;
            free(op->work.staged);
            free(op);
        }
}

void standin_wait_until(standin_time time)
{
    /* Checked before anything runs: a download ordered after an upload may reuse its memory. */
    standin_time done = time;
    for (size_t s = 0; s < MAX_STREAMS; s++)
        if (done.count[s] > finished.count[s])
            done.count[s] = finished.count[s];
    retire(&done);

    /* A blocking copy on an idle device is too brief for a hang to begin in it. */
    for (size_t s = 1; s < MAX_STREAMS; s++)
        require(!standin_is_hung() || time.count[s] <= finished.count[s], "a wait that never ends");
    while (!has_passed(&time))
        run_next(newest_ready_lane(&time), &time);
    retire(&time);
}

CUresult cuCtxSynchronize(void)
{
    RELEASING(IN_CONTEXT);
    standin_time everything = {0};
    for (size_t s = 0; s < MAX_STREAMS; s++)
        merge(&everything, &lanes[s].end);
    standin_counts.device_syncs++;
    standin_wait_until(everything);
    return result;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    CALL(IN_CONTEXT);
    require(Flags == CU_STREAM_NON_BLOCKING, "only non-blocking streams are modelled");
    size_t s = 1;
    while (lanes[s].taken || lanes[s].first)
        require(++s < MAX_STREAMS, "too many streams");
    lanes[s] = (lane){.taken = true};
    lanes[s].end.count[s] = finished.count[s];
    *phStream = standin_create("stream", sizeof(struct CUstream_st));
    (*phStream)->lane = s;
    return result;
}

/* Its work stays queued, as the real one does not wait either. */
CUresult cuStreamDestroy(CUstream hStream)
{
    RELEASING(IN_CONTEXT);
    lanes[lane_of(hStream)].taken = false;
    standin_destroy("stream", hStream);
    return result;
}

static size_t *waits_for(CUstream stream)
{
    return lane_of(stream) ? &standin_counts.stream_waits : &standin_counts.device_syncs;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    CALL(IN_CONTEXT);
    ++*waits_for(hStream);
    standin_wait_until(standin_end_of(hStream));
    return result;
}

/* Work is never over at the first asking. That of a failed device is dropped, here by running it.
 */
static CUresult query(standin_time time, size_t *waits, CUresult result)
{
    static _Thread_local bool has_asked;
    if (standin_is_hung() && !has_passed(&time))
        return CUDA_ERROR_NOT_READY;
    has_asked = !has_asked && result == CUDA_SUCCESS && !has_passed(&time);
    if (has_asked)
        return CUDA_ERROR_NOT_READY;
    ++*waits;
    standin_wait_until(time);
    return result;
}

CUresult cuStreamQuery(CUstream hStream)
{
    RELEASING(IN_CONTEXT);
    return query(standin_end_of(hStream), waits_for(hStream), result);
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    CALL(IN_CONTEXT);
    require(!Flags, "flags on a wait are not modelled");
    standin_check("event", hEvent);
    standin_follow(hStream, &hEvent->time);
    return result;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    CALL(IN_CONTEXT);
    require(Flags == CU_EVENT_DISABLE_TIMING, "only events with no timing are modelled");
    *phEvent = standin_create("event", sizeof(struct CUevent_st));
    return result;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    RELEASING(IN_CONTEXT);
    standin_destroy("event", hEvent);
    return result;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    CALL(IN_CONTEXT);
    standin_check("event", hEvent);
    hEvent->time = standin_end_of(hStream);
    return result;
}

CUresult cuEventQuery(CUevent hEvent)
{
    RELEASING(IN_CONTEXT);
    standin_check("event", hEvent);
    return query(hEvent->time, &standin_counts.event_waits, result);
}
