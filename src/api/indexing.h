/* ---- Scans, sorting and indexing ----
 *
 * docs/indexing.md has their rules. A row is the elements along `axis`. Indices and counts that these calls write are
 * I32 or I64, or unsigned; those that they read may have any integer type. An optional tensor is absent while all zero.
 */

/* Each element of y is the SUM, PRODUCT, MIN or MAX of its row of x so far. y may be x. */
typedef struct gpucore_scan_options {
    int exclusive; /* an element is left out of its own result */
    int reverse;   /* from the row's end to its start */
} gpucore_scan_options;
GPUCORE_API gpucore_status gpucore_scan(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                        gpucore_reduction how, const gpucore_scan_options *options);

/* Sorts are stable, -0 equals 0, and NaN comes last in either direction. An output may be exactly its input. */
typedef struct gpucore_sort_options {
    int descending;
    int nan_first;          /* with `descending`, this is PyTorch's order */
    gpucore_tensor indices; /* optional, and for gpucore_sort only: also gets what gpucore_argsort would give */
} gpucore_sort_options;
GPUCORE_API gpucore_status gpucore_sort(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                        const gpucore_sort_options *options);
/* Where in its row of x each element of the sorted row lies. */
GPUCORE_API gpucore_status gpucore_argsort(gpucore_queue *queue, gpucore_tensor indices, gpucore_tensor x, int axis,
                                           const gpucore_sort_options *options);
/* Each value moves with its key. The values broadcast to the keys' shape. */
GPUCORE_API gpucore_status gpucore_sort_by_key(gpucore_queue *queue, gpucore_tensor sorted_keys,
                                               gpucore_tensor sorted_values, gpucore_tensor keys, gpucore_tensor values,
                                               int axis, const gpucore_sort_options *options);

/* The first k elements of each row's descending sort, and their indices. k is the outputs' extent along the axis.
 * Either output may be absent. */
typedef struct gpucore_top_k_options {
    int smallest;  /* the sort ascends */
    int nan_first; /* as in PyTorch, where the largest are taken */
} gpucore_top_k_options;
GPUCORE_API gpucore_status gpucore_top_k(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor indices,
                                         gpucore_tensor x, int axis, const gpucore_top_k_options *options);

/* For each element of x, how many of a sorted row come before it. `sorted` is one row, or else its leading axes
 * broadcast to those of x, and each row of x is looked for in its own. */
typedef struct gpucore_search_options {
    int right;                 /* equal elements count too */
    int descending, nan_first; /* how it was sorted */
} gpucore_search_options;
GPUCORE_API gpucore_status gpucore_search_sorted(gpucore_queue *queue, gpucore_tensor indices, gpucore_tensor sorted,
                                                 gpucore_tensor x, const gpucore_search_options *options);

/* Fills y, of rank 1, from its start with the elements of x where the mask is not zero, in row-major order. The mask
 * broadcasts to x. `count` has one element, and gets how many there are, even if y has no room for all. */
typedef struct gpucore_compact_options gpucore_compact_options;
GPUCORE_API gpucore_status gpucore_compact(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor count,
                                           gpucore_tensor x, gpucore_tensor mask,
                                           const gpucore_compact_options *options);
/* Likewise, with the row-major positions of the mask's own elements. */
GPUCORE_API gpucore_status gpucore_nonzero(gpucore_queue *queue, gpucore_tensor indices, gpucore_tensor count,
                                           gpucore_tensor mask, const gpucore_compact_options *options);

/* How many of x's elements fall in each bin. `counts` has rank 1, and an element for each bin. With a range or with
 * edges, a bin has its lower edge, the last has both, and NaN and what lies outside are left out, as in NumPy.
 * With neither, x holds indices of bins. */
typedef struct gpucore_histogram_options {
    double low, high;     /* the bins divide this range evenly */
    gpucore_tensor edges; /* optional: of x's type and rank 1, ascending, and one more than the bins */
} gpucore_histogram_options;
GPUCORE_API gpucore_status gpucore_histogram(gpucore_queue *queue, gpucore_tensor counts, gpucore_tensor x,
                                             const gpucore_histogram_options *options);

/* y = x[indices] along an axis. The ranks choose between two forms, shown for axis 1:
 *
 *     y[i, j, k] = x[i, indices[i, j, k], k]    all ranks are equal; x and the indices broadcast
 *     y[i, ..., k] = x[i, indices[...], k]      the indices' axes take the place of x's
 *
 * Elements are converted as by gpucore_convert, and x may be quantised. An index that is out of range touches nothing,
 * and the next wait fails with GPUCORE_ERROR_DEVICE. */
typedef struct gpucore_index_options {
    int wrap_negative; /* -1 is the last, as in Python */
    int distinct;      /* for gpucore_scatter: a promise that no place is named twice, which saves a sort */
} gpucore_index_options;
GPUCORE_API gpucore_status gpucore_gather(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                          gpucore_tensor indices, int axis, const gpucore_index_options *options);
/* y[indices] = x, in the same two forms. Where indices repeat, the last one wins. The rest of y is left alone. */
GPUCORE_API gpucore_status gpucore_scatter(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                           gpucore_tensor indices, int axis, const gpucore_index_options *options);
/* y[indices] += x, for every index. It gives the same bits on every run. */
GPUCORE_API gpucore_status gpucore_scatter_add(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                               gpucore_tensor indices, int axis, const gpucore_index_options *options);
