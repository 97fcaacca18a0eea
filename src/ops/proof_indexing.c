/* The proofs of scans, sorts and indexing. Their samples are long enough for several blocks, and have many ties. */
#include <string.h>

#include "src/ops/proof.h"

enum { GPUCORE_PROOF_VALUES = 200, GPUCORE_PROOF_LONG_ROW = 20011 };

static gpucore_sample gpucore_sample_keys(gpucore_proof *proof, gpucore_type type, int length) {
    return gpucore_sample_whole(proof, type, GPUCORE_PROOF_VALUES, length, 0);
}

static gpucore_sample gpucore_sample_indices(gpucore_proof *proof, int length) {
    return gpucore_sample_result(proof, GPUCORE_I32, length, 0, 0, 0);
}

/* The first places of a stable sort. */
static void gpucore_host_argsort(const gpucore_sample *keys, int descends, const gpucore_sample *places) {
    int count = 0;
    for (int rank = 0; rank < GPUCORE_PROOF_VALUES; rank++)
        for (int i = 0; i < keys->count && count < places->count; i++)
            if (keys->at[i] == (descends ? GPUCORE_PROOF_VALUES - 1 - rank : rank)) places->at[count++] = i;
}

GPUCORE_INTERNAL void gpucore_scan_proof(gpucore_proof *proof) {
    const gpucore_sample x = gpucore_sample_real(proof, GPUCORE_PROOF_LONG_ROW, 0, 0, 0),
                         y = gpucore_sample_result_like(proof, &x);
    for (int i = 0; i < x.count; i++) y.at[i] = x.at[i] + (i ? y.at[i - 1] : 0);
    gpucore_proof_expect(proof, gpucore_scan(proof->queue, y.view, x.view, 0, GPUCORE_REDUCE_SUM, NULL), &y);
}

/* A row that one block sorts, and one for the radix sort. */
GPUCORE_INTERNAL void gpucore_sort_proof(gpucore_proof *proof) {
    const int lengths[] = {500, GPUCORE_PROOF_LONG_ROW};
    for (size_t i = 0; i < GPUCORE_COUNT(lengths); i++) {
        const gpucore_sample x = gpucore_sample_keys(proof, proof->type, lengths[i]),
                             places = gpucore_sample_indices(proof, x.count);
        gpucore_host_argsort(&x, 0, &places);
        gpucore_proof_expect(proof, gpucore_argsort(proof->queue, places.view, x.view, 0, NULL), &places);
    }
}

GPUCORE_INTERNAL void gpucore_top_k_proof(gpucore_proof *proof) {
    enum { K = 120 };
    const gpucore_sample x = gpucore_sample_keys(proof, proof->type, GPUCORE_PROOF_LONG_ROW);
    const gpucore_sample y = gpucore_sample_result(proof, proof->type, K, 0, 0, 0),
                         places = gpucore_sample_indices(proof, K);
    gpucore_host_argsort(&x, 1, &places);
    gpucore_proof_expect(proof, gpucore_top_k(proof->queue, y.view, places.view, x.view, 0, NULL), &places);
}

/* Each value is looked for in a row that counts up in threes. */
GPUCORE_INTERNAL void gpucore_search_proof(gpucore_proof *proof) {
    const gpucore_sample sorted = gpucore_sample_result(proof, proof->type, 80, 0, 0, 0);
    const gpucore_sample x = gpucore_sample_keys(proof, proof->type, 3001),
                         places = gpucore_sample_indices(proof, x.count);
    for (int i = 0; i < sorted.count; i++) sorted.at[i] = 3 * i;
    for (int i = 0; i < x.count; i++) places.at[i] = (double)gpucore_divide_up((int64_t)x.at[i], 3);
    gpucore_sample_upload(proof, &sorted);
    gpucore_proof_expect(proof, gpucore_search_sorted(proof->queue, places.view, sorted.view, x.view, NULL), &places);
}

GPUCORE_INTERNAL void gpucore_compact_proof(gpucore_proof *proof) {
    const gpucore_sample mask = gpucore_sample_whole(proof, proof->type, 2, GPUCORE_PROOF_LONG_ROW, 0);
    const gpucore_sample places = gpucore_sample_indices(proof, mask.count / 3),
                         count = gpucore_sample_indices(proof, 1);
    for (int i = 0; i < mask.count; i++) {
        if (mask.at[i] != 0 && *count.at < places.count) places.at[(int)*count.at] = i;
        *count.at += mask.at[i];
    }
    const gpucore_status status = gpucore_nonzero(proof->queue, places.view, count.view, mask.view, NULL);
    gpucore_proof_expect(proof, status, &places);
    gpucore_proof_expect(proof, status, &count);
}

GPUCORE_INTERNAL void gpucore_histogram_proof(gpucore_proof *proof) {
    const gpucore_sample x = gpucore_sample_keys(proof, GPUCORE_I32, GPUCORE_PROOF_LONG_ROW);
    const gpucore_sample counts = gpucore_sample_indices(proof, GPUCORE_PROOF_VALUES);
    for (int i = 0; i < x.count; i++) counts.at[(int)x.at[i]]++;
    gpucore_proof_expect(proof, gpucore_histogram(proof->queue, counts.view, x.view, NULL), &counts);
}

GPUCORE_INTERNAL void gpucore_gather_proof(gpucore_proof *proof) {
    const gpucore_sample x = gpucore_sample_real(proof, GPUCORE_PROOF_VALUES, 0, 0, 0);
    const gpucore_sample indices = gpucore_sample_keys(proof, GPUCORE_I32, 3001);
    const gpucore_sample y = gpucore_sample_result(proof, proof->type, indices.count, 0, 0, 0);
    for (int i = 0; i < y.count; i++) y.at[i] = x.at[(int)indices.at[i]];
    gpucore_proof_expect(proof, gpucore_gather(proof->queue, y.view, x.view, indices.view, 0, NULL), &y);
}

/* It stores, and then adds to what it stored. */
GPUCORE_INTERNAL void gpucore_scatter_proof(gpucore_proof *proof) {
    const gpucore_sample indices = gpucore_sample_keys(proof, GPUCORE_I32, 900),
                         x = gpucore_sample_real(proof, indices.count, 0, 0, 0);
    const gpucore_sample y = gpucore_sample_real(proof, GPUCORE_PROOF_VALUES, 0, 0, 0);
    for (int i = 0; i < x.count; i++) y.at[(int)indices.at[i]] = x.at[i];
    gpucore_proof_expect(proof, gpucore_scatter(proof->queue, y.view, x.view, indices.view, 0, NULL), &y);
    for (int i = 0; i < x.count; i++) y.at[(int)indices.at[i]] += x.at[i];
    gpucore_proof_expect(proof, gpucore_scatter_add(proof->queue, y.view, x.view, indices.view, 0, NULL), &y);
}
