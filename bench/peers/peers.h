/* The libraries that gpucore is compared with. The build defines BENCH_<NAME> for each one that it found.
 * Each function adds its peers if they can use the device, and says on stderr why not if they should have. */
#ifndef BENCH_PEERS_PEERS_H
#define BENCH_PEERS_PEERS_H

#include "bench/contender.h"

void add_cuda_peers(const gpucore_device_info *device, contender_list *list);
void add_clblast_peer(const gpucore_device_info *device, contender_list *list);

#endif
