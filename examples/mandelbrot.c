/* Draws the Mandelbrot set into mandelbrot.ppm. Shows a thread for each pixel, and __constant__ data set by the host.
 *
 *     cc -I.. mandelbrot.c && ./a.out
 */
#include <stdio.h>
#include <stdlib.h>

#include "gpucore.h"

enum { WIDTH = 900, HEIGHT = 700, SIDE = 16 };
static const double pixel_size = 1.0 / 280;

/* A point c is in the set, and black, if z = z * z + c stays small for ever. The others take their colour from how soon
 * z escapes. Counting fractions of a step hides the bands between one step and the next. */
static const char kernel_source[] =
    "__constant__ float3 palette[4];\n"
    "\n"
    "__device__ float3 colour_at(float steps) {\n"
    "    float place = 1.3f * log2f(steps), t = place - floorf(place);\n"
    "    float3 a = palette[(int)place % 4], b = palette[((int)place + 1) % 4];\n"
    "    return {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y), a.z + t * (b.z - a.z)};\n"
    "}\n"
    "\n"
    "__global__ void draw(uchar3 *pixels, int width, int height, float pixel_size) {\n"
    "    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;\n"
    "    if (column >= width || row >= height) return;\n"
    "    float2 c = {(column - width / 2) * pixel_size - 0.7f, (row - height / 2) * pixel_size}, z = {0, 0};\n"
    "    float3 colour = {0, 0, 0};\n"
    "    for (int step = 0; step < 1000; step++) {\n"
    "        z = {z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y};\n"
    "        float size = z.x * z.x + z.y * z.y;\n"
    "        if (size > 256) {\n"
    "            colour = colour_at(step + 14 - log2f(log2f(size)));\n"
    "            break;\n"
    "        }\n"
    "    }\n"
    "    pixels[row * width + column] = make_uchar3(colour.x, colour.y, colour.z);\n"
    "}\n";

static void must(gpucore_status status) {
    if (status != GPUCORE_OK) {
        fprintf(stderr, "%s\n", gpucore_last_error());
        exit(EXIT_FAILURE);
    }
}

static unsigned char pixels[HEIGHT * WIDTH][3];

static void draw(void) {
    static const float palette[4][3] = {{5, 10, 60}, {30, 110, 200}, {240, 250, 255}, {255, 160, 20}};
    gpucore_device *device;
    gpucore_queue *queue;
    gpucore_kernel *kernel;
    must(gpucore_device_open(NULL, &device));
    must(gpucore_queue_create(device, &queue));
    must(gpucore_kernel_create(device, kernel_source, "draw", NULL, &kernel));
    must(gpucore_write_constant(queue, kernel, "palette", 0, palette, sizeof palette));

    gpucore_buffer *image;
    must(gpucore_buffer_create(device, sizeof pixels, &image));
    gpucore_grid grid = {.blocks = {(WIDTH + SIDE - 1) / SIDE, (HEIGHT + SIDE - 1) / SIDE}, .threads = {SIDE, SIDE}};
    gpucore_arg arguments[] = {gpucore_arg_buffer(image, 0), gpucore_arg_int(WIDTH), gpucore_arg_int(HEIGHT),
                               gpucore_arg_float(pixel_size)};
    must(gpucore_launch(queue, kernel, &grid, arguments, 4));
    must(gpucore_read(queue, image, 0, pixels, sizeof pixels));
    gpucore_device_close(device);
}

static int save(const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file) return 0;
    int is_written = fprintf(file, "P6 %d %d 255\n", WIDTH, HEIGHT) > 0 && fwrite(pixels, sizeof pixels, 1, file) == 1;
    return fclose(file) == 0 && is_written;
}

int main(void) {
    draw();
    if (!save("mandelbrot.ppm")) {
        perror("mandelbrot.ppm");
        return EXIT_FAILURE;
    }

    double area = 0; /* of the whole set, known to be about 1.507 */
    for (int i = 0; i < HEIGHT * WIDTH; i++)
        if (pixels[i][0] + pixels[i][1] + pixels[i][2] == 0) area += pixel_size * pixel_size;
    printf("wrote mandelbrot.ppm, where the set's area is %.1f\n", area);
    return area > 1.49 && area < 1.53 ? EXIT_SUCCESS : EXIT_FAILURE;
}
