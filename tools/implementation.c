/* The library's one compiled copy, for the programs in this repository. They define GPUCORE_EXTERN. */
#define GPUCORE_IMPLEMENTATION
#include "gpucore.h"

/* For tools/translate.c. */
extern const gpucore_lang_calls gpucore_front_end;
const gpucore_lang_calls gpucore_front_end = {gpucore_lang_translate, gpucore_lang_program_free,
                                              gpucore_lang_visit_entries, gpucore_lang_device_set_driver};

/* As tools/proofs.h declares them. */
#define NAMED_PROOF(name) {#name, gpucore_##name##_proof},
static const struct {
    const char *name;
    gpucore_prover prover;
} proofs[] = {GPUCORE_FOR_EACH_PROOF(NAMED_PROOF){NULL, NULL}};

const char *gpucore_tool_engine_name(int number) {
    return number < GPUCORE_ENGINE_COUNT ? gpucore_engine_of(number).name : NULL;
}

const char *gpucore_tool_proof_name(int number) { return proofs[number].name; }

gpucore_status gpucore_tool_prove(gpucore_device *device, const char *name, gpucore_type type, const char *config,
                                  int *is_wrong) {
    gpucore_proof proof;
    memset(&proof, 0, sizeof proof);
    proof.type = type;
    proof.config = config;
    int number = 0;
    while (strcmp(proofs[number].name, name) != 0) number++;
    gpucore_proof_run(device, proofs[number].prover, &proof);
    *is_wrong = proof.is_wrong;
    return proof.status;
}
