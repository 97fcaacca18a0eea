/* The meters, on a made-up sysfs and a stand-in for NVML. Usage: meters FAKE_NVML */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>

#include "fixture.h"
#include "scratch_folder.h"

static const char *root;

static void put(const char *name, const char *text) {
    gpucore_path path, folder;
    gpucore_path_format(&path, "%s/%s", root, name);
    folder = path;
    gpucore_path_to_parent(&folder);
    assert_true(gpucore_folder_create(folder.text) && gpucore_file_publish(path.text, text, strlen(text)));
}

static gpucore_meter_reading reading_of(gpucore_sensors *sensors) {
    gpucore_meter_reading reading = {0};
    assert_ok(gpucore_sensors_read(sensors, &reading));
    return reading;
}

static void hwmon_is_found_by_the_pci_address(void **state) {
    root = *state;
    gpucore_sensors sensors;
    gpucore_device_info info = {.vendor = "AMD", .kind = GPUCORE_DEVICE_DISCRETE, .pci_address = "0000:43:00.0"};
    put("bus/pci/devices/0000:03:00.0/hwmon/hwmon0/power1_average", "11000000\n");
    assert_refused(gpucore_sensors_find(root, &info, &sensors), GPUCORE_ERROR_UNSUPPORTED, "no power sensor");

    put("bus/pci/devices/0000:43:00.0/hwmon/hwmon7/power1_average", "250500000\n");
    assert_ok(gpucore_sensors_find(root, &info, &sensors));
    assert_true(!reading_of(&sensors).counts_energy && reading_of(&sensors).watts == 250.5);
    put("bus/pci/devices/0000:43:00.0/hwmon/hwmon7/power1_input", "300000000\n");
    assert_ok(gpucore_sensors_find(root, &info, &sensors));
    assert_true(reading_of(&sensors).watts == 300);
    put("bus/pci/devices/0000:43:00.0/hwmon/hwmon7/energy1_input", "5000000\n");
    assert_ok(gpucore_sensors_find(root, &info, &sensors));
    put("bus/pci/devices/0000:43:00.0/hwmon/hwmon7/energy1_input", "7000000\n");
    assert_true(reading_of(&sensors).counts_energy && reading_of(&sensors).joules == 2);

    put("bus/pci/devices/0000:43:00.0/hwmon/hwmon7/energy1_input", "");
    assert_refused(gpucore_sensors_read(&sensors, &(gpucore_meter_reading){0}), GPUCORE_ERROR_IO, "energy1_input");
}

static void put_zone(const char *zone, const char *kind, const char *microjoules) {
    const char *const files[][2] = {{"name", kind}, {"energy_uj", microjoules}, {"max_energy_range_uj", "100000000\n"}};
    for (int i = 0; i < 3; i++) {
        gpucore_path path;
        gpucore_path_format(&path, "class/powercap/%s/%s", zone, files[i][0]);
        put(path.text, files[i][1]);
    }
}

static void put_zones(const char *first_package, const char *others) {
    put_zone("intel-rapl:0", "package-0\n", first_package);
    put_zone("intel-rapl:1", "package-1\n", others);
    put_zone("intel-rapl:0:0", "core\n", others);
    put_zone("intel-rapl:0:1", "uncore\n", others);
    put_zone("intel-rapl:2", "psys\n", others);
    put_zone("intel-rapl-mmio:0", "package-0\n", others);
}

static void rapl_counts_each_package_once_and_wraps_around(void **state) {
    root = *state;
    gpucore_sensors processor, graphics;
    gpucore_device_info cpu = {.vendor = "", .kind = GPUCORE_DEVICE_CPU, .pci_address = ""};
    gpucore_device_info gpu = {
        .vendor = "Intel(R) Corporation", .kind = GPUCORE_DEVICE_INTEGRATED, .pci_address = "0000:00:02.0"};
    assert_refused(gpucore_sensors_find(root, &cpu, &processor), GPUCORE_ERROR_UNSUPPORTED, "no zone");
    put_zones("99000000\n", "0\n");
    assert_ok(gpucore_sensors_find(root, &cpu, &processor));
    assert_ok(gpucore_sensors_find(root, &gpu, &graphics));
    put_zones("4000000\n", "2000000\n");
    assert_float_equal(reading_of(&processor).joules, 1 + 4 + 2, 1e-6);
    assert_float_equal(reading_of(&graphics).joules, 2, 1e-6);

    gpu.vendor = "ARM";
    assert_refused(gpucore_sensors_find(root, &gpu, &graphics), GPUCORE_ERROR_UNSUPPORTED, "no power sensor");
    put_zones("", "0\n"); /* half a machine is no measurement */
    assert_refused(gpucore_sensors_find(root, &cpu, &processor), GPUCORE_ERROR_UNSUPPORTED, "only root");
}

/* ---- Measuring, on the real device under another name ---- */

static gpucore_status fill_something(void *buffer, gpucore_queue *on) {
    return gpucore_fill(on, buffer, 0, 1 << 20, "abcd", 4);
}

static gpucore_status measure_as(const char *vendor, const char *pci_address, gpucore_cost *cost) {
    gpucore_device *own;
    gpucore_queue *on;
    gpucore_buffer *buffer;
    gpucore_meter_reading reading;
    setenv("GPUCORE_SYSFS", root, 1);
    assert_ok(gpucore_device_open(NULL, &own));
    own->adapter->info.vendor = vendor;
    own->adapter->info.pci_address = pci_address;
    assert_ok(gpucore_queue_create(own, &on));
    assert_ok(gpucore_buffer_create(own, 1 << 20, &buffer));
    assert_ok(gpucore_measure(on, fill_something, buffer, NULL, cost));
    gpucore_status status = gpucore_meter_read(own, &reading);
    gpucore_device_close(own);
    assert_true(cost->seconds > 0);
    return status;
}

static void a_gauge_is_averaged(void **state) {
    root = *state;
    gpucore_cost cost;
    put("bus/pci/devices/0000:43:00.0/hwmon/hwmon7/power1_input", "300000000\n");
    assert_ok(measure_as("AMD", "0000:43:00.0", &cost));
    assert_float_equal(cost.watts, 300, 1e-3);
    assert_float_equal(cost.joules / cost.seconds, 300, 1e-3);
}

static void a_counter_that_stands_still_gives_no_energy(void **state) {
    root = *state;
    gpucore_cost cost;
    put("bus/pci/devices/0000:43:00.0/hwmon/hwmon7/energy1_input", "5\n");
    assert_ok(measure_as("Intel", "0000:43:00.0", &cost));
    assert_true(cost.joules == 0 && cost.watts == 0);
}

/* The stand-in ticks every 0.7 s, so a window of 0.5 s that ignored the ticks would read 0 or 280 W. */
static void nvml_is_read_from_tick_to_tick(void **state) {
    root = *state;
    gpucore_cost cost;
    assert_ok(measure_as("NVIDIA Corporation", "0000:3b:00.0", &cost));
    assert_float_equal(cost.watts, 200, 50);
    assert_refused(measure_as("NVIDIA", "0000:3c:00.0", &cost), GPUCORE_ERROR_UNSUPPORTED, "0000:3c:00.0");
    assert_true(cost.joules == 0);
}

int main(int argc, char **argv) {
    if (argc != 2 || !dlopen(argv[1], RTLD_NOW)) return 2;
    const struct CMUnitTest tests[] = {
        test_in_folder(hwmon_is_found_by_the_pci_address),
        test_in_folder(rapl_counts_each_package_once_and_wraps_around),
        test_in_folder(a_gauge_is_averaged),
        test_in_folder(a_counter_that_stands_still_gives_no_energy),
        test_in_folder(nvml_is_read_from_tick_to_tick),
    };
    return RUN_ON_DEVICE("meters", tests);
}
