/* A cloud of bodies falls together under gravity. Shows a simulation whose state stays on the device, vector types, and
 * shared memory as a cache.
 *
 *     cc -I.. nbody.c -lm && ./a.out
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpucore.h"

enum { BODIES = 500, STEPS = 20, THREADS = 128 };
static const double time_step = 0.02, softening = 0.01; /* which keeps close encounters finite */

/* Every body pulls on every other. A block fetches a tile of bodies once, and all its threads use it. A body is a
 * float4, with its mass in w. Others still read the old positions, so the new ones go to a second buffer. */
static const char kernel_source[] =
    "__global__ void step(float4 *next, const float4 *bodies, float4 *velocities, int count, float dt, float soft) {\n"
    "    extern __shared__ float4 tile[];\n"
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    float4 self = bodies[min(i, count - 1)];\n"
    "    float3 pull = {0, 0, 0};\n"
    "    for (int first = 0; first < count; first += blockDim.x) {\n"
    "        tile[threadIdx.x] = first + threadIdx.x < count ? bodies[first + threadIdx.x] : float4{};\n"
    "        __syncthreads();\n"
    "        for (int j = 0; j < blockDim.x; j++) {\n"
    "            float x = tile[j].x - self.x, y = tile[j].y - self.y, z = tile[j].z - self.z;\n"
    "            float nearness = rsqrtf(x * x + y * y + z * z + soft);\n"
    "            float strength = tile[j].w * nearness * nearness * nearness;\n"
    "            pull.x += strength * x, pull.y += strength * y, pull.z += strength * z;\n"
    "        }\n"
    "        __syncthreads();\n"
    "    }\n"
    "    if (i >= count) return;\n"
    "    float4 &v = velocities[i];\n"
    "    v.x += pull.x * dt, v.y += pull.y * dt, v.z += pull.z * dt;\n"
    "    next[i] = make_float4(self.x + v.x * dt, self.y + v.y * dt, self.z + v.z * dt, self.w);\n"
    "}\n";

static void must(gpucore_status status) {
    if (status != GPUCORE_OK) {
        fprintf(stderr, "%s\n", gpucore_last_error());
        exit(EXIT_FAILURE);
    }
}

typedef struct {
    float position[3], mass;
} Body;

static void simulate_on_device(const Body *start, Body *end) {
    gpucore_device *device;
    gpucore_queue *queue;
    gpucore_kernel *kernel;
    must(gpucore_device_open(NULL, &device));
    must(gpucore_queue_create(device, &queue));
    must(gpucore_kernel_create(device, kernel_source, "step", NULL, &kernel));

    const size_t bytes = BODIES * sizeof(Body);
    const float zero = 0;
    gpucore_buffer *bodies[2], *velocities;
    must(gpucore_buffer_create(device, bytes, &bodies[0]));
    must(gpucore_buffer_create(device, bytes, &bodies[1]));
    must(gpucore_buffer_create(device, bytes, &velocities));
    must(gpucore_write(queue, bodies[0], 0, start, bytes));
    must(gpucore_fill(queue, velocities, 0, bytes, &zero, sizeof zero));

    gpucore_grid grid = gpucore_grid_for(BODIES, THREADS);
    grid.shared_bytes = THREADS * sizeof(Body);
    for (int step = 0; step < STEPS; step++) {
        gpucore_buffer *now = bodies[step % 2], *next = bodies[1 - step % 2];
        gpucore_arg arguments[] = {gpucore_arg_buffer(next, 0),       gpucore_arg_buffer(now, 0),
                                   gpucore_arg_buffer(velocities, 0), gpucore_arg_int(BODIES),
                                   gpucore_arg_float(time_step),      gpucore_arg_float(softening)};
        must(gpucore_launch(queue, kernel, &grid, arguments, 6));
    }
    must(gpucore_read(queue, bodies[STEPS % 2], 0, end, bytes)); /* the first time that the host waits */
    gpucore_device_close(device);
}

static double squared_distance(const Body *a, const Body *b) {
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) sum += pow(a->position[axis] - b->position[axis], 2);
    return sum;
}

static void step_on_host(Body *bodies, double velocities[][3]) {
    for (int i = 0; i < BODIES; i++) {
        for (int j = 0; j < BODIES; j++) {
            double strength = bodies[j].mass * pow(squared_distance(&bodies[i], &bodies[j]) + softening, -1.5);
            for (int axis = 0; axis < 3; axis++)
                velocities[i][axis] += strength * (bodies[j].position[axis] - bodies[i].position[axis]) * time_step;
        }
    }
    for (int i = 0; i < BODIES; i++)
        for (int axis = 0; axis < 3; axis++) bodies[i].position[axis] += (float)(velocities[i][axis] * time_step);
}

int main(void) {
    static Body bodies[BODIES], result[BODIES];
    static double velocities[BODIES][3];
    for (int i = 0; i < BODIES; i++)
        bodies[i] = (Body){{sinf((float)i), sinf(2.3F * (float)i), sinf(3.7F * (float)i)}, 1.0F / BODIES};

    simulate_on_device(bodies, result);
    for (int step = 0; step < STEPS; step++) step_on_host(bodies, velocities);

    int right = 0;
    for (int i = 0; i < BODIES; i++) right += sqrt(squared_distance(&result[i], &bodies[i])) < 1e-5;
    printf("after %d steps, %d of %d bodies are where the host puts them\n", STEPS, right, BODIES);
    return right == BODIES ? EXIT_SUCCESS : EXIT_FAILURE;
}
