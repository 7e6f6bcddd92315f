/* The convolver's multiply-accumulate. For every bin of every output block b,
 *
 *     sums[output][b] = the sum over routes and partitions p of response[p] * ring[b - delay - p]
 *
 * where block 0 of the call is in slot `head` of each ring. An output's routes run from
 * route_starts[output] to route_starts[output + 1]. */
#ifndef WFX_KERNELS_GPU_CONVOLVER_PRODUCTS_H
#define WFX_KERNELS_GPU_CONVOLVER_PRODUCTS_H

#include "kernels/gpu/fft.h"

enum {
    /* Partitions that are loaded together, to hide the memory's latency. */
    TILE_FETCH = 4,
    STREAM_FETCH = 4,
    STREAM_LANES = STREAM_BINS / 2,
    STREAM_WARPS = STREAM_THREADS / STREAM_LANES,
    MANY_ROUTES = 4 * STREAM_WARPS, /* to an output: enough for its warps to take whole ones */
};

/* A sum in two levels. Terms go to `recent`, which settle() now and then moves to `total`. What
 * that addition rounds away stays in `recent`, so the error does not grow with the sum's length. */
typedef struct long_sum {
    float2 total, recent;
} long_sum;

DEVFN void clear(long_sum *sum)
{
    sum->total = sum->recent = F2(0.0f, 0.0f);
}

DEVFN void settle(long_sum *sum)
{
    const float2 before = sum->total;
    sum->total = F2(before.x + sum->recent.x, before.y + sum->recent.y);
    sum->recent =
        F2(sum->recent.x - (sum->total.x - before.x), sum->recent.y - (sum->total.y - before.y));
}

/* `blocks` is at most ring_slots. */
DEVFN u32 slot_before(u32 slot, u32 blocks, u32 ring_slots)
{
    return slot >= blocks ? slot - blocks : slot + ring_slots - blocks;
}

/* One bin of a route: its response forwards, and its input's ring backwards in time. */
typedef struct route_reader {
    GLOBAL const float2 *response;
    GLOBAL const float2 *ring;
    u32 slot, slots, bins;
} route_reader;

DEVFN float2 read_older(route_reader *route)
{
    const float2 value = route->ring[(size_t)route->slot * route->bins];
    route->slot = slot_before(route->slot, 1, route->slots);
    return value;
}

typedef struct fetched {
    float2 gains[TILE_FETCH], inputs[TILE_FETCH];
} fetched;

/* The next partitions, of which `left` remain. Those past the end are zero. */
DEVFN void fetch(fetched *next, route_reader *route, int left)
{
    UNROLL
    for (int i = 0; i < TILE_FETCH; i++) {
        next->gains[i] = next->inputs[i] = F2(0.0f, 0.0f);
        if (i < left) {
            next->gains[i] = *route->response;
            next->inputs[i] = read_older(route);
        }
        route->response += route->bins;
    }
}

/* The long sums of a thread's blocks. Their totals are seldom needed, so they wait in shared
 * memory, TILE_THREADS apart, and leave the registers to loads. Without `volatile`, NVRTC 12 moves
 * them back into registers, and spills. */
typedef struct tile_sums {
    SHARED_PTR volatile float *totals;
    float2 recent[TILE_BLOCKS];
} tile_sums;

DEVFN float2 get_total(const tile_sums *tile, u32 block)
{
    return F2(tile->totals[2 * block * TILE_THREADS], tile->totals[(2 * block + 1) * TILE_THREADS]);
}

DEVFN void set_total(const tile_sums *tile, u32 block, float2 total)
{
    tile->totals[2 * block * TILE_THREADS] = total.x;
    tile->totals[(2 * block + 1) * TILE_THREADS] = total.y;
}

/* Adds the fetched partitions, which are the `first`-th and later of a round of TILE_BLOCKS. Each
 * needs one older input bin, which takes the place of the newest. So the window slides by renaming
 * registers, and after a round it is back where it began. */
DEVFN void add_partitions(tile_sums *tile, float2 *window, const fetched *now, u32 first)
{
    UNROLL
    for (u32 i = 0; i < TILE_FETCH; i++) {
        const u32 oldest = (TILE_BLOCKS - first - i) % TILE_BLOCKS;
        window[oldest] = now->inputs[i];
        UNROLL
        for (u32 block = 0; block < TILE_BLOCKS; block++)
            tile->recent[block] = multiply_add(
                now->gains[i], window[(oldest + block) % TILE_BLOCKS], tile->recent[block]);
    }
}

DEVFN void settle_tile(tile_sums *tile)
{
    UNROLL
    for (u32 block = 0; block < TILE_BLOCKS; block++) {
        long_sum sum = {get_total(tile, block), tile->recent[block]};
        settle(&sum);
        set_total(tile, block, sum.total);
        tile->recent[block] = sum.recent;
    }
}

/* The ring starts at the input that the first partition turns into the last of the tile's blocks.
 * Two sets of registers take turns: one is being loaded while the other is multiplied. */
DEVFN void add_route(tile_sums *tile, u32 blocks, route_reader *route, int partitions)
{
    float2 window[TILE_BLOCKS];
    UNROLL
    for (u32 block = TILE_BLOCKS - 1; block > 0; block--)
        window[block] = block < blocks ? read_older(route) : F2(0.0f, 0.0f);

    fetched sets[2];
    fetch(&sets[0], route, partitions);
    for (int left = partitions; left > 0;) {
        UNROLL
        for (int turn = 0; turn < TILE_BLOCKS / TILE_FETCH; turn++) {
            left -= TILE_FETCH;
            fetch(&sets[(turn + 1) % 2], route, left);
            add_partitions(tile, window, &sets[turn % 2], (u32)turn * TILE_FETCH);
            if (left <= 0)
                return;
        }
        settle_tile(tile);
    }
}

/* For calls of several blocks: 128 flops for every 16 bytes read. Warps are numbered by bins, then
 * output, then tile, so that those which read the same spectra run together and share the cache.
 * A thread loads 8 bytes at a time, 256 in a row for a warp. Two bins to a thread would halve the
 * blocks that fit in its registers, and so double the traffic. */
KERNEL_OF(TILE_THREADS)
void multiply_tiles(GLOBAL float2 *RESTRICT sums, GLOBAL const float2 *RESTRICT rings,
                    u32 ring_slots, u32 head, GLOBAL const float2 *RESTRICT responses,
                    GLOBAL const gpu_route *RESTRICT routes,
                    GLOBAL const u32 *RESTRICT route_starts, u32 bits, u32 outputs, u32 blocks)
{
    SHARED float totals[2 * TILE_BLOCKS * TILE_THREADS];
    const u32 warp = GROUP_X * (TILE_THREADS / TILE_BINS) + THREAD_ID / TILE_BINS;
    const u32 tiles = (blocks + TILE_BLOCKS - 1) / TILE_BLOCKS;
    const u32 bin = warp / tiles / outputs * TILE_BINS + THREAD_ID % TILE_BINS;
    const u32 output = warp / tiles % outputs;
    const u32 first_block = warp % tiles * TILE_BLOCKS;
    const u32 tile_blocks = min(blocks - first_block, (u32)TILE_BLOCKS);
    const u32 last_slot = (head + first_block + tile_blocks - 1) % ring_slots;
    if (bin >> bits)
        return;

    tile_sums tile;
    tile.totals = totals + THREAD_ID;
    UNROLL
    for (u32 block = 0; block < TILE_BLOCKS; block++) {
        tile.recent[block] = F2(0.0f, 0.0f);
        set_total(&tile, block, tile.recent[block]);
    }

    for (u32 index = route_starts[output]; index < route_starts[output + 1]; index++) {
        const gpu_route route = routes[index];
        route_reader reader = {responses + ((size_t)route.first_spectrum << bits) + bin,
                               rings + ((size_t)route.input * ring_slots << bits) + bin,
                               slot_before(last_slot, route.delay_blocks, ring_slots), ring_slots,
                               1u << bits};
        add_route(&tile, tile_blocks, &reader, (int)route.partitions);
        settle_tile(&tile);
    }

    UNROLL
    for (u32 block = 0; block < TILE_BLOCKS; block++)
        if (block < tile_blocks)
            sums[((output * blocks + first_block + block) << bits) + bin] = get_total(&tile, block);
}

/* Adds every `pace`-th partition of a route, from `first` on, to two neighbouring bins. */
DEVFN void stream_route(long_sum *pair, GLOBAL const float4 *ring, u32 ring_slots, u32 newest_slot,
                        GLOBAL const float4 *response, u32 first, u32 pace, u32 partitions,
                        u32 bits)
{
    for (; first < partitions; first += STREAM_FETCH * pace) {
        float4 gains[STREAM_FETCH];
        float4 inputs[STREAM_FETCH];
        UNROLL
        for (u32 i = 0; i < STREAM_FETCH; i++) {
            const u32 partition = first + i * pace;
            gains[i] = inputs[i] = F4(0.0f, 0.0f, 0.0f, 0.0f);
            if (partition < partitions) {
                gains[i] = response[(size_t)partition << (bits - 1)];
                inputs[i] =
                    ring[(size_t)slot_before(newest_slot, partition, ring_slots) << (bits - 1)];
            }
        }
        UNROLL
        for (u32 i = 0; i < STREAM_FETCH; i++) {
            const float4 h = gains[i];
            const float4 x = inputs[i];
            pair[0].recent = multiply_add(F2(h.x, h.y), F2(x.x, x.y), pair[0].recent);
            pair[1].recent = multiply_add(F2(h.z, h.w), F2(x.z, x.w), pair[1].recent);
        }
        settle(&pair[0]);
        settle(&pair[1]);
    }
}

/* A group's sums for the `run`-th STREAM_BINS bins of one block of an output. Nothing is read
 * twice, so only bandwidth counts. `warp_sums` has a place for each thread. */
DEVFN void stream_output(GLOBAL float4 *sums, GLOBAL const float4 *rings, u32 ring_slots, u32 head,
                         GLOBAL const float4 *responses, GLOBAL const gpu_route *routes,
                         GLOBAL const u32 *route_starts, u32 bits, u32 output, u32 run,
                         SHARED_PTR float4 *warp_sums)
{
    const u32 place = run * STREAM_LANES + THREAD_ID % STREAM_LANES;
    const u32 own_warp = THREAD_ID / STREAM_LANES;
    const u32 start = route_starts[output], end = route_starts[output + 1];
    long_sum pair[2];
    clear(&pair[0]);
    clear(&pair[1]);

    /* With many routes, each warp takes whole ones, and so has more loads under way. Otherwise the
     * warps take partitions in turn, counting on from one route to the next. */
    const u32 pace = end - start < MANY_ROUTES ? STREAM_WARPS : 1;
    u32 first = own_warp & (pace - 1);
    for (u32 index = start + own_warp / pace; index < end; index += STREAM_WARPS / pace) {
        const gpu_route route = routes[index];
        stream_route(pair, rings + ((size_t)route.input * ring_slots << (bits - 1)) + place,
                     ring_slots, slot_before(head, route.delay_blocks, ring_slots),
                     responses + ((size_t)route.first_spectrum << (bits - 1)) + place, first, pace,
                     route.partitions, bits);
        first = (first - route.partitions) & (pace - 1);
    }

    float4 sum = F4(pair[0].total.x, pair[0].total.y, pair[1].total.x, pair[1].total.y);
    warp_sums[THREAD_ID] = sum;
    BARRIER();
    if (THREAD_ID >= STREAM_LANES)
        return;
    UNROLL
    for (u32 warp = 1; warp < STREAM_WARPS; warp++) {
        const float4 other = warp_sums[warp * STREAM_LANES + THREAD_ID];
        sum = F4(sum.x + other.x, sum.y + other.y, sum.z + other.z, sum.w + other.w);
    }
    sums[(output << (bits - 1)) + place] = sum;
}

/* For calls of one block. The grid is (bins / STREAM_BINS, outputs). */
KERNEL_OF(STREAM_THREADS)
void multiply_block(GLOBAL float4 *RESTRICT sums, GLOBAL const float4 *RESTRICT rings,
                    u32 ring_slots, u32 head, GLOBAL const float4 *RESTRICT responses,
                    GLOBAL const gpu_route *RESTRICT routes,
                    GLOBAL const u32 *RESTRICT route_starts, u32 bits)
{
    SHARED float4 warp_sums[STREAM_THREADS];
    stream_output(sums, rings, ring_slots, head, responses, routes, route_starts, bits, GROUP_Y,
                  GROUP_X, warp_sums);
}

#endif
