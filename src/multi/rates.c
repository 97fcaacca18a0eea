/* Measuring how fast a device multiplies, and how fast bytes reach it. */
#include <string.h>

#include "src/base/clock.h"
#include "src/multi/multi.h"

enum { GPUCORE_PROBE_MICROSECONDS = 4000, GPUCORE_MOST_PROBE_CALLS = 1024 };

typedef struct gpucore_rate_probe {
    gpucore_queue *queue;
    const gpucore_multiplication *work;
    gpucore_tiling cube;
    gpucore_buffer *tiles[GPUCORE_MATRICES], *pinned;
    char *plain;
    size_t bytes; /* of c's tile, and of those two */
} gpucore_rate_probe;

static gpucore_status gpucore_probe_multiply(const gpucore_rate_probe *probe) {
    gpucore_tensor tiles[GPUCORE_MATRICES];
    gpucore_gemm_options options;
    memset(&options, 0, sizeof options);
    options.allow_tf32 = probe->work->allow_tf32;
    for (int which = 0; which < GPUCORE_MATRICES; which++)
        tiles[which] = gpucore_tile_in(probe->tiles[which], probe->work, which, &probe->cube);
    return gpucore_gemm(probe->queue, tiles[GPUCORE_C], tiles[GPUCORE_A], tiles[GPUCORE_B], 1, 0, &options);
}

static gpucore_status gpucore_probe_receive_pinned(const gpucore_rate_probe *probe) {
    return gpucore_copy(probe->queue, probe->tiles[GPUCORE_C], 0, probe->pinned, 0, probe->bytes);
}

static gpucore_status gpucore_probe_receive_staged(const gpucore_rate_probe *probe) {
    const gpucore_place to = {probe->tiles[GPUCORE_C], NULL, 0, 0}, from = {NULL, probe->plain, 0, 0};
    return gpucore_move(probe->queue, to, NULL, from, probe->bytes, 1);
}

/* The first call compiles and allocates, so it doesn't count. */
static gpucore_status gpucore_probe_rate(const gpucore_rate_probe *probe,
                                         gpucore_status (*call)(const gpucore_rate_probe *probe), double amount,
                                         double *rate) {
    GPUCORE_TRY(call(probe));
    GPUCORE_TRY(gpucore_queue_wait(probe->queue));
    for (int calls = 1;; calls *= 2) {
        uint64_t start = gpucore_microseconds();
        for (int i = 0; i < calls; i++) GPUCORE_TRY(call(probe));
        GPUCORE_TRY(gpucore_queue_wait(probe->queue));
        uint64_t microseconds = gpucore_microseconds() - start;
        *rate = amount * calls * 1e6 / (double)(microseconds ? microseconds : 1);
        if (microseconds >= GPUCORE_PROBE_MICROSECONDS || calls == GPUCORE_MOST_PROBE_CALLS) return GPUCORE_OK;
    }
}

static gpucore_status gpucore_probe_measure(gpucore_rate_probe *probe, gpucore_rates *rates) {
    gpucore_device *device = gpucore_queue_device(probe->queue);
    const unsigned char ordinary =
        0x31; /* makes a finite, normal number in every type; zeros run faster than real data */
    for (int which = 0; which < GPUCORE_MATRICES; which++) {
        probe->bytes = gpucore_tile_bytes(&probe->cube, which, probe->work->matrices[which].type);
        GPUCORE_TRY(gpucore_buffer_create(device, probe->bytes, &probe->tiles[which]));
        GPUCORE_TRY(gpucore_fill(probe->queue, probe->tiles[which], 0, probe->bytes, &ordinary, 1));
    }
    GPUCORE_TRY(gpucore_buffer_create_host(device, probe->bytes, &probe->pinned));
    probe->plain = GPUCORE_NEW(char, probe->bytes);
    if (!probe->plain) return GPUCORE_FAIL_HOST_MEMORY();
    memset(probe->plain, ordinary, probe->bytes);

    double side = (double)probe->cube.rows;
    GPUCORE_TRY(gpucore_probe_rate(probe, gpucore_probe_multiply, 2 * side * side * side, &rates->flops));
    GPUCORE_TRY(gpucore_probe_rate(probe, gpucore_probe_receive_pinned, (double)probe->bytes, &rates->pinned_bytes));
    return gpucore_probe_rate(probe, gpucore_probe_receive_staged, (double)probe->bytes, &rates->staged_bytes);
}

static gpucore_status gpucore_member_measure(const gpucore_set_member *member, const gpucore_multiplication *work,
                                             gpucore_rates *rates) {
    gpucore_device_kind kind = gpucore_device_describe(member->device)->kind;
    int64_t side = kind == GPUCORE_DEVICE_DISCRETE ? 2048 : kind == GPUCORE_DEVICE_INTEGRATED ? 1024 : 256;
    const gpucore_tiling cuts = gpucore_cuts_of(work);
    while (side > gpucore_larger(cuts.depth, gpucore_larger(cuts.rows, cuts.columns)) &&
           (uint64_t)(GPUCORE_MATRICES * side * side) * sizeof(double) > member->tile_bytes)
        side /= 2;
    gpucore_rate_probe probe = {member->multiplier, work, {side, side, side}, {NULL, NULL, NULL}, NULL, NULL, 0};
    gpucore_status status = gpucore_probe_measure(&probe, rates);
    for (int which = 0; which < GPUCORE_MATRICES; which++) gpucore_buffer_destroy(probe.tiles[which]);
    gpucore_buffer_destroy(probe.pinned);
    gpucore_free(probe.plain);
    return status;
}

/* Rates are kept, so that the same call on a set is always split in the same way, and gives the same bits. */
GPUCORE_INTERNAL gpucore_status gpucore_member_find_rates(gpucore_set_member *member,
                                                          const gpucore_multiplication *work) {
    const int key[] = {(int)work->matrices[GPUCORE_A].type, (int)work->matrices[GPUCORE_B].type, work->allow_tf32 != 0};
    gpucore_rates *known = (gpucore_rates *)gpucore_table_find(&member->known_rates, key, sizeof key);
    if (known) {
        member->rates = *known;
        return GPUCORE_OK;
    }
    GPUCORE_TRY(gpucore_member_measure(member, work, &member->rates));
    known = (gpucore_rates *)gpucore_arena_allocate(&member->rate_memory, sizeof *known);
    if (!known || !gpucore_table_put(&member->known_rates, key, sizeof key, known)) return GPUCORE_FAIL_HOST_MEMORY();
    *known = member->rates;
    return GPUCORE_OK;
}
