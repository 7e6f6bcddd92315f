/* Two real blocks of N frames are one complex polynomial, older + i * newer, modulo x^N - i. There,
 * multiplying is negacyclic convolution of the 2N frames, whose second half is free of wrap-around.
 *
 * The transform splits the modulus again and again, x^2n - w = (x^n - sqrt w)(x^n + sqrt w), down
 * to single values. So each butterfly pass has one twiddle for its whole span, and nothing is ever
 * reordered or untangled. The splits form a binary tree: node 1 is the whole, node k has children
 * 2k and 2k + 1, and a leaf is four vectors, whose splits go on within the lanes. */
#include "kernels/cpu/fft.h"

#include <math.h>

#include "kernels/cpu/lanes.h"

enum {
    LEAF_VECTORS = 4,
    /* The steps within a vector that the first of a leaf's two passes takes. Two need no second. */
    EARLY_STEPS = LANES == 4 ? LANE_STEPS : 1,
    /* Spans above this go depth first, so that the rest of their passes stay in the L1 cache. */
    CACHED_VECTORS = 16384 / sizeof(cvec),
};

/* Powers 1 to 3 of the fourth root of a node's w. */
typedef struct node_roots {
    struct {
        float re, im;
    } power[3];
} node_roots;

typedef struct tree {
    size_t leaves;     /* also the number of the first leaf's node */
    cvec *lane_roots;  /* LANE_STEPS for each leaf */
    node_roots *roots; /* by node */
} tree;

typedef struct quad {
    cvec a, b, c, d;
} quad;

static size_t twiddle_bytes(size_t frames)
{
    return frames / LANES / LEAF_VECTORS * (LANE_STEPS * sizeof(cvec) + 2 * sizeof(node_roots));
}

static tree tree_in(const void *twiddles, size_t frames)
{
    const size_t leaves = frames / LANES / LEAF_VECTORS;
    cvec *lane_roots = (cvec *)twiddles;
    return (tree){leaves, lane_roots, (node_roots *)(lane_roots + leaves * LANE_STEPS)};
}

/* A leaf's lane roots are the product of a root of its own w and these, which all leaves share. */
typedef struct lane_factors {
    double re[LANE_STEPS][LANES], im[LANE_STEPS][LANES];
} lane_factors;

/* Follows the angles of the moduli, exact in float32, through the shuffles of split_lanes(). */
static lane_factors make_lane_factors(void)
{
    lane_factors factors;
    vec turns = {0};
    for (int step = 0; step < LANE_STEPS; step++) {
        vec others = turns + 0.25f;
        vec_part(&turns, &others, step);
        turns *= 0.5f;
        for (int lane = 0; lane < LANES; lane++) {
            factors.re[step][lane] = cos(2 * M_PI * turns[lane]);
            factors.im[step][lane] = sin(2 * M_PI * turns[lane]);
        }
    }
    return factors;
}

static void make_lane_roots(cvec *roots, const lane_factors *factors, double turns)
{
    for (int step = 0; step < LANE_STEPS; step++) {
        const double radians = M_PI_2 * turns / (2 << step), re = cos(radians), im = sin(radians);
        for (int lane = 0; lane < LANES; lane++) {
            const double by_re = factors->re[step][lane], by_im = factors->im[step][lane];
            roots[step].re[lane] = (float)(re * by_re - im * by_im);
            roots[step].im[lane] = (float)(re * by_im + im * by_re);
        }
    }
}

/* The node's w is exp(2 pi i turns). */
static void make_roots(const tree *t, const lane_factors *factors, size_t node, double turns)
{
    for (int i = 0; i < 3; i++) {
        t->roots[node].power[i].re = (float)cos(M_PI_2 * turns * (i + 1));
        t->roots[node].power[i].im = (float)sin(M_PI_2 * turns * (i + 1));
    }
    if (node >= t->leaves) {
        make_lane_roots(t->lane_roots + (node - t->leaves) * LANE_STEPS, factors, turns);
        return;
    }
    make_roots(t, factors, 2 * node, turns / 2);
    make_roots(t, factors, 2 * node + 1, turns / 2 + 0.5);
}

static void make_twiddles(void *twiddles, size_t frames)
{
    const tree t = tree_in(twiddles, frames);
    const lane_factors factors = make_lane_factors();
    make_roots(&t, &factors, 1, 0.25);
}

WFX_INLINE cvec root(const node_roots *roots, int power)
{
    return (cvec){vec_splat(roots->power[power - 1].re), vec_splat(roots->power[power - 1].im)};
}

WFX_INLINE quad quad_load(const cvec *x, size_t step)
{
    return (quad){cvec_load_once(x), cvec_load_once(x + step), cvec_load_once(x + 2 * step),
                  cvec_load_once(x + 3 * step)};
}

WFX_INLINE void quad_store(cvec *x, size_t step, quad q)
{
    cvec_store(x, q.a);
    cvec_store(x + step, q.b);
    cvec_store(x + 2 * step, q.c);
    cvec_store(x + 3 * step, q.d);
}

/* From the quarters of a polynomial to its remainders for r, -r, ir and -ir. */
WFX_INLINE quad split4(quad q, const node_roots *roots)
{
    const cvec b = cvec_mul(q.b, root(roots, 1));
    const cvec c = cvec_mul(q.c, root(roots, 2));
    const cvec d = cvec_mul(q.d, root(roots, 3));
    const cvec even_sum = cvec_add(q.a, c);
    const cvec even_difference = cvec_sub(q.a, c);
    const cvec odd_sum = cvec_add(b, d);
    const cvec odd_difference = cvec_sub(b, d);
    return (quad){cvec_add(even_sum, odd_sum), cvec_sub(even_sum, odd_sum),
                  cvec_add_i(even_difference, odd_difference),
                  cvec_sub_i(even_difference, odd_difference)};
}

/* Undoes split4(), times 4. */
WFX_INLINE quad merge4(quad q, const node_roots *roots)
{
    const cvec even_sum = cvec_add(q.a, q.b);
    const cvec odd_sum = cvec_sub(q.a, q.b);
    const cvec even_difference = cvec_add(q.c, q.d);
    const cvec odd_difference = cvec_sub_over_i(q.c, q.d);
    return (quad){cvec_add(even_sum, even_difference),
                  cvec_mul_conj(cvec_add(odd_sum, odd_difference), root(roots, 1)),
                  cvec_mul_conj(cvec_sub(even_sum, even_difference), root(roots, 2)),
                  cvec_mul_conj(cvec_sub(odd_sum, odd_difference), root(roots, 3))};
}

/* Passes take their roots by value: a copy cannot alias the data, and so stays in registers. */
WFX_INLINE void split4_pass(cvec *x, size_t quarter, node_roots roots)
{
    for (size_t i = 0; i < quarter; i++)
        quad_store(x + i, quarter, split4(quad_load(x + i, quarter), &roots));
}

WFX_INLINE void merge4_pass(cvec *x, size_t quarter, node_roots roots)
{
    for (size_t i = 0; i < quarter; i++)
        quad_store(x + i, quarter, merge4(quad_load(x + i, quarter), &roots));
}

/* A size that is no power of four has one pass of pairs, just above the leaves. */
WFX_INLINE void split2_pass(cvec *x, cvec twiddle)
{
    WFX_UNROLL
    for (size_t i = 0; i < LEAF_VECTORS; i++) {
        const cvec low = cvec_load_once(x + i);
        const cvec high = cvec_mul(cvec_load_once(x + i + LEAF_VECTORS), twiddle);
        cvec_store(x + i, cvec_add(low, high));
        cvec_store(x + i + LEAF_VECTORS, cvec_sub(low, high));
    }
}

WFX_INLINE void merge2_pass(cvec *x, cvec twiddle)
{
    WFX_UNROLL
    for (size_t i = 0; i < LEAF_VECTORS; i++) {
        const cvec plus = cvec_load_once(x + i);
        const cvec minus = cvec_load_once(x + i + LEAF_VECTORS);
        cvec_store(x + i, cvec_add(plus, minus));
        cvec_store(x + i + LEAF_VECTORS, cvec_mul_conj(cvec_sub(plus, minus), twiddle));
    }
}

/* Lane by lane, the moduli of b and d are those of a and c negated, so one root serves both. */
WFX_INLINE quad split_lanes(quad q, const cvec *roots, int first_step, int end_step)
{
    WFX_UNROLL
    for (int step = first_step; step < end_step; step++) {
        const cvec twiddle = cvec_load_once(roots + step);
        cvec_part(&q.a, &q.c, step);
        cvec_part(&q.b, &q.d, step);
        const cvec c = cvec_mul(q.c, twiddle);
        const cvec d = cvec_mul(q.d, twiddle);
        q = (quad){cvec_add(q.a, c), cvec_sub(q.a, c), cvec_add_i(q.b, d), cvec_sub_i(q.b, d)};
    }
    return q;
}

/* Undoes split_lanes(), times 2 for each step. */
WFX_INLINE quad merge_lanes(quad q, const cvec *roots, int first_step, int end_step)
{
    WFX_UNROLL
    for (int step = end_step - 1; step >= first_step; step--) {
        const cvec twiddle = cvec_load_once(roots + step);
        q = (quad){cvec_add(q.a, q.b), cvec_add(q.c, q.d),
                   cvec_mul_conj(cvec_sub(q.a, q.b), twiddle),
                   cvec_mul_conj(cvec_sub_over_i(q.c, q.d), twiddle)};
        cvec_rejoin(&q.a, &q.c, step);
        cvec_rejoin(&q.b, &q.d, step);
    }
    return q;
}

/* Leaves take two passes. In one, a leaf's chain of dependent operations is so long that the
 * processor cannot overlap it with the next leaf's. */
WFX_INLINE void forward_leaves(const tree *t, cvec *x, size_t node, size_t count)
{
    const cvec *lane_roots = t->lane_roots + (node - t->leaves) * LANE_STEPS;
    for (size_t i = 0; i < count; i++) {
        cvec *leaf = x + i * LEAF_VECTORS;
        const quad q = split4(quad_load(leaf, 1), &t->roots[node + i]);
        quad_store(leaf, 1, split_lanes(q, lane_roots + i * LANE_STEPS, 0, EARLY_STEPS));
    }
    for (size_t i = 0; i < count; i++) {
        cvec *leaf = x + i * LEAF_VECTORS;
        const quad q = quad_load(leaf, 1);
        quad_store(leaf, 1, split_lanes(q, lane_roots + i * LANE_STEPS, EARLY_STEPS, LANE_STEPS));
    }
}

WFX_INLINE void inverse_leaves(const tree *t, cvec *x, size_t node, size_t count)
{
    const cvec *lane_roots = t->lane_roots + (node - t->leaves) * LANE_STEPS;
    for (size_t i = 0; i < count; i++) {
        cvec *leaf = x + i * LEAF_VECTORS;
        const quad q = quad_load(leaf, 1);
        quad_store(leaf, 1, merge_lanes(q, lane_roots + i * LANE_STEPS, EARLY_STEPS, LANE_STEPS));
    }
    for (size_t i = 0; i < count; i++) {
        cvec *leaf = x + i * LEAF_VECTORS;
        const quad q = merge_lanes(quad_load(leaf, 1), lane_roots + i * LANE_STEPS, 0, EARLY_STEPS);
        quad_store(leaf, 1, merge4(q, &t->roots[node + i]));
        /* Leaves are the first to touch a long spectrum, so the next span is still far away. */
        cvec_prefetch(leaf + CACHED_VECTORS, LEAF_VECTORS);
    }
}

/* Transforms `count` neighbouring nodes from `node` on, each of `span` vectors. */
static void forward_nodes(tree t, cvec *x, size_t node, size_t count, size_t span)
{
    if (count > 1 && count * span > CACHED_VECTORS) {
        for (size_t i = 0; i < count; i++)
            forward_nodes(t, x + i * span, node + i, 1, span);
    } else if (span == LEAF_VECTORS) {
        forward_leaves(&t, x, node, count);
    } else if (span == 2 * LEAF_VECTORS) {
        for (size_t i = 0; i < count; i++)
            split2_pass(x + i * span, root(&t.roots[node + i], 2));
        forward_nodes(t, x, 2 * node, 2 * count, span / 2);
    } else {
        for (size_t i = 0; i < count; i++)
            split4_pass(x + i * span, span / 4, t.roots[node + i]);
        forward_nodes(t, x, 4 * node, 4 * count, span / 4);
    }
}

static void inverse_nodes(tree t, cvec *x, size_t node, size_t count, size_t span)
{
    if (count > 1 && count * span > CACHED_VECTORS) {
        for (size_t i = 0; i < count; i++)
            inverse_nodes(t, x + i * span, node + i, 1, span);
    } else if (span == LEAF_VECTORS) {
        inverse_leaves(&t, x, node, count);
    } else if (span == 2 * LEAF_VECTORS) {
        inverse_nodes(t, x, 2 * node, 2 * count, span / 2);
        for (size_t i = 0; i < count; i++)
            merge2_pass(x + i * span, root(&t.roots[node + i], 2));
    } else {
        inverse_nodes(t, x, 4 * node, 4 * count, span / 4);
        for (size_t i = 0; i < count; i++)
            merge4_pass(x + i * span, span / 4, t.roots[node + i]);
    }
}

WFX_INLINE cvec blocks_at(const float *older, const float *newer, size_t vector)
{
    return (cvec){vec_load_once(older + vector * LANES), vec_load_once(newer + vector * LANES)};
}

static void forward(const void *twiddles, size_t frames, float *spectrum, const float *older,
                    const float *newer)
{
    const tree t = tree_in(twiddles, frames);
    const size_t span = frames / LANES;
    const size_t quarter = span / 4;
    cvec *x = (cvec *)spectrum;

    if (quarter < LEAF_VECTORS) {
        for (size_t i = 0; i < span; i++)
            cvec_store(x + i, blocks_at(older, newer, i));
        forward_nodes(t, x, 1, 1, span);
        return;
    }
    const node_roots roots = t.roots[1];
    for (size_t i = 0; i < quarter; i++) {
        const quad q = {blocks_at(older, newer, i), blocks_at(older, newer, i + quarter),
                        blocks_at(older, newer, i + 2 * quarter),
                        blocks_at(older, newer, i + 3 * quarter)};
        quad_store(x + i, quarter, split4(q, &roots));
    }
    forward_nodes(t, x, 4, 4, quarter);
}

static void inverse(const void *twiddles, size_t frames, float *newer, float *spectrum)
{
    const tree t = tree_in(twiddles, frames);
    const size_t span = frames / LANES;
    const size_t quarter = span / 4;
    cvec *x = (cvec *)spectrum;

    if (quarter < LEAF_VECTORS) {
        inverse_nodes(t, x, 1, 1, span);
        for (size_t i = 0; i < span; i++)
            vec_store(newer + i * LANES, x[i].im);
        return;
    }
    inverse_nodes(t, x, 4, 4, quarter);
    const node_roots roots = t.roots[1];
    for (size_t i = 0; i < quarter; i++) {
        const quad q = merge4(quad_load(x + i, quarter), &roots);
        vec_store(newer + i * LANES, q.a.im);
        vec_store(newer + (i + quarter) * LANES, q.b.im);
        vec_store(newer + (i + 2 * quarter) * LANES, q.c.im);
        vec_store(newer + (i + 3 * quarter) * LANES, q.d.im);
    }
}

const wfx_fft_kernels WFX_AT_LEVEL(wfx_fft) = {twiddle_bytes, make_twiddles, forward, inverse};
