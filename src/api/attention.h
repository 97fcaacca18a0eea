/* ---- Attention (docs/attention.md) ---- */

/* y[b, h, i, :] = softmax(scores[b, h, i, :]) v[b, h, :, :], where scores = scale * q k^T, soft-capped, plus the
 * biases. The axes are [batch, heads, tokens, width], with any strides; at rank 3 there is no batch. k and v may have
 * fewer heads, each serving a run of q's, and v's width may differ from k's. Widths are at most 256. q is F16, BF16 or
 * F32; k and v have its type, or are Q8_0 or Q4_0. y is of any of q's three types. A query that sees no key gives
 * zeros.
 *
 * A sequence's last query stands at its last key's position, and each other one a position before the next.
 * An optional tensor is absent while all zero. The device reads them all when the call runs. */
typedef struct gpucore_attention_options {
    double scale;    /* 0 means 1 / sqrt(width) */
    double soft_cap; /* if not 0, a score s becomes soft_cap * tanh(s / soft_cap) */
    int causal;      /* a query sees no key past its own position */
    int64_t window;  /* if not 0, a query sees only the keys fewer than this many positions from its own */

    gpucore_tensor mask;         /* a bias, broadcast to [batch, heads, queries, keys]; -inf hides a key */
    gpucore_tensor alibi_slopes; /* F32 [heads]: a bias of -slope times the key's distance from the query */
    gpucore_tensor sinks;        /* F32 [heads]: the score of one more key, whose value is zero */

    /* I32 [batch], clamped to the tensors' extents. What lies past a length is never used, and y is zero there. */
    gpucore_tensor query_lengths, key_lengths;
    /* I32 [batch, pages]: the pages that hold each sequence's keys, in order. k and v are then
     * [pages in all, heads, keys of a page, width]. A page number outside them fails the next wait. */
    gpucore_tensor block_table;

    /* F32 [batch, heads, queries]: the logarithm of the softmax's denominator, or -inf where that is empty.
     * gpucore_attention writes it, and gpucore_attention_gradient needs it. */
    gpucore_tensor log_sum_exp;
    const char *config;            /* NULL: the library chooses. Else an engine, parameters or both */
    gpucore_tensor sinks_gradient; /* F32 [heads], which only gpucore_attention_gradient writes */
} gpucore_attention_options;
GPUCORE_API gpucore_status gpucore_attention(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor q, gpucore_tensor k,
                                             gpucore_tensor v, const gpucore_attention_options *options);

/* The gradients of that call, from dy and from the y and log_sum_exp that it wrote, with its options. dy has q's type.
 * dq, dk and dv have one type, F16, BF16 or F32, and are zero past the lengths. k and v can't be paged or quantised. */
GPUCORE_API gpucore_status gpucore_attention_gradient(gpucore_queue *queue, gpucore_tensor dq, gpucore_tensor dk,
                                                      gpucore_tensor dv, gpucore_tensor dy, gpucore_tensor y,
                                                      gpucore_tensor q, gpucore_tensor k, gpucore_tensor v,
                                                      const gpucore_attention_options *options);

/* Keys and values that gpucore_rope puts in a cache in the same launch, each token at its position. They have x's
 * type, batch and tokens, and the caches have y's type. The keys are rotated as x is. A token at a negative position is
 * left out, and one past the cache's end fails the next wait. */
typedef struct gpucore_cache_update {
    gpucore_tensor k, v;
    gpucore_tensor key_cache, value_cache, block_table; /* as gpucore_attention's k, v and block_table */
} gpucore_cache_update;

/* The rotary position embedding, RoPE, on [batch, heads, tokens, width] of F16, BF16 or F32; at rank 3 there is no
 * batch. Pair i of a line turns by position * base^(-2 i / rotary_width) / frequency_factors[i] radians. y may be x. */
typedef struct gpucore_rope_options {
    double base;          /* at least 1; 0 means 10,000 */
    int64_t rotary_width; /* even, and at most 1,024; the rest of a line is copied. 0 means the whole width */
    int interleaved;      /* pair i is elements 2 i and 2 i + 1, and not i and i + rotary_width / 2 */
    int inverse;          /* it turns the other way, which gives the gradient */
    double scale;         /* multiplies the rotated elements, as YaRN does; 0 means 1 */
    /* These are absent while all zero. The device reads them when the call runs. */
    gpucore_tensor positions;         /* I32 or I64, broadcast to [batch, tokens]; by default 0, 1, 2 and so on */
    gpucore_tensor frequency_factors; /* F32 [rotary_width / 2] */
    gpucore_cache_update cache;
} gpucore_rope_options;
GPUCORE_API gpucore_status gpucore_rope(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                        const gpucore_rope_options *options);
