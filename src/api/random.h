/* ---- Random numbers ----
 *
 * They come from Philox4x32-10. An element's value depends only on the generator and on its row-major position in y, so
 * it is the same on every backend and in every layout. docs/random.md has the details, and the same numbers for
 * kernels.
 */

/* Plain data, of which any value is valid. Each seed has 2^64 independent streams. */
typedef struct gpucore_generator {
    uint64_t seed, stream;
    uint64_t position; /* in blocks of 128 bits. A call that succeeds moves it past those that it used */
} gpucore_generator;

/* For a floating-point y: from `low` up to, but never, `high`. */
GPUCORE_API gpucore_status gpucore_random_uniform(gpucore_queue *queue, gpucore_tensor y, gpucore_generator *generator,
                                                  double low, double high);
GPUCORE_API gpucore_status gpucore_random_normal(gpucore_queue *queue, gpucore_tensor y, gpucore_generator *generator,
                                                 double mean, double standard_deviation);

/* For an integer y, or BOOL: from `low` to `high` - 1, or any value of its type. */
GPUCORE_API gpucore_status gpucore_random_integers(gpucore_queue *queue, gpucore_tensor y, gpucore_generator *generator,
                                                   int64_t low, int64_t high);
GPUCORE_API gpucore_status gpucore_random_bits(gpucore_queue *queue, gpucore_tensor y, gpucore_generator *generator);
