/* The list of devices, and choosing from it. */
#include "runtime/device/profile.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_PLATFORMS = 32 };

static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_handler_once = PTHREAD_ONCE_INIT;
static tn_device *devices[MAX_DEVICES];
static atomic_int device_count;
static bool forked;

static void note_fork(void)
{
    forked = true;
}

static void watch_for_fork(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

bool tni_forked(void)
{
    return forked;
}

static tn_status check_not_forked(void)
{
    return forked ? tni_fail(TN_ERROR_DEVICE, "OpenCL cannot be used in a process that was forked "
                                              "after using it; fork first, or exec")
                  : TN_OK;
}

/* A platform that fails or has no devices is passed over. */
static int add_platform(cl_platform_id platform, int count)
{
    cl_device_id ids[MAX_DEVICES];
    cl_uint found = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &found) != CL_SUCCESS)
        return count;
    for (cl_uint i = 0; i < found && count < MAX_DEVICES; i++) {
        devices[count] = tni_device_new(ids[i]);
        if (devices[count]) {
            devices[count]->info.index = count;
            count++;
        }
    }
    return count;
}

static void discover(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint found = 0;
    int count = 0;
    pthread_once(&fork_handler_once, watch_for_fork);
    tni_profile_from_environment();
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &found) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < found && i < MAX_PLATFORMS; i++)
        count = add_platform(platforms[i], count);
    device_count = count;
}

int tn_device_count(void)
{
    if (check_not_forked() != TN_OK)
        return 0;
    if (device_count == 0) {
        pthread_mutex_lock(&discovery_lock);
        if (device_count == 0)
            discover();
        pthread_mutex_unlock(&discovery_lock);
    }
    if (device_count == 0)
        tni_fail(
            TN_ERROR_DEVICE,
            "no OpenCL device was found; install your GPU's OpenCL driver, or pocl-opencl-icd "
            "to use the CPU. An NVIDIA driver also needs a file /etc/OpenCL/vendors/nvidia.icd "
            "that reads libnvidia-opencl.so.1");
    return device_count;
}

tn_status tni_devices_add(tn_device *const *added, int count)
{
    pthread_mutex_lock(&discovery_lock);
    bool fit = device_count + count <= MAX_DEVICES;
    for (int i = 0; i < count && fit; i++) {
        added[i]->info.index = device_count;
        devices[device_count] = added[i];
        device_count++;
    }
    pthread_mutex_unlock(&discovery_lock);
    for (int i = 0; i < count && !fit; i++)
        tni_device_free(added[i]);
    return fit ? TN_OK : tni_fail(TN_ERROR_DEVICE, "there can be at most %d devices", MAX_DEVICES);
}

tn_device *tn_device_get(int index)
{
    int count = tn_device_count();
    if (index >= 0 && index < count)
        return devices[index];
    if (count > 0)
        tni_fail(TN_ERROR_DEVICE, "there is no device %d; the last is %d", index, count - 1);
    return NULL;
}

static bool contains(const char *whole, const char *part)
{
    for (size_t length = strlen(part); *whole; whole++)
        if (strncasecmp(whole, part, length) == 0)
            return true;
    return !*part;
}

static bool matches(const tn_device_info *info, const char *choice)
{
    if (strcasecmp(choice, "gpu") == 0 || strcasecmp(choice, "cpu") == 0)
        return strcasecmp(choice, info->type_name) == 0;
    return contains(info->name, choice) || contains(info->platform, choice);
}

static bool is_better(const tn_device *a, const tn_device *b)
{
    return a->info.type != b->info.type ? a->info.type < b->info.type : a->compute > b->compute;
}

tn_device *tn_device_find(const char *choice)
{
    if (!choice) {
        tni_fail(TN_ERROR_ARGUMENT, "device_find: the choice is NULL");
        return NULL;
    }
    int count = tn_device_count();
    char *end = NULL;
    long index = strtol(choice, &end, 10);
    if (end != choice && !*end && index < MAX_DEVICES) /* a larger number is a model, like 4090 */
        return tn_device_get((int)max64(index, -1));
    tn_device *best = NULL;
    for (int i = 0; i < count; i++)
        if (matches(&devices[i]->info, choice) && (!best || is_better(devices[i], best)))
            best = devices[i];
    if (!best && count > 0)
        tni_fail(TN_ERROR_DEVICE, "no device matches \"%s\"; `tensorcl devices` lists them",
                 choice);
    return best;
}

tn_device *tn_device_default(void)
{
    const char *choice = getenv("TENSORCL_DEVICE");
    return tn_device_find(choice ? choice : "");
}

tn_status tni_device_check(const tn_device *device)
{
    for (int i = 0; i < device_count; i++)
        if (devices[i] == device)
            return check_not_forked();
    if (device)
        return tni_fail(TN_ERROR_DEVICE, "that is not a device, or it has been shut down");
    /* NULL is what the search for a device gives, so pass its explanation on. */
    return tn_device_default() ? tni_fail(TN_ERROR_DEVICE, "the device is NULL") : TN_ERROR_DEVICE;
}

void tni_devices_shut_down(void)
{
    if (forked || device_count == 0)
        return;
    for (int i = 0; i < device_count; i++)
        tn_synchronize(devices[i]);
    for (int i = 0; i < device_count; i++) { /* now that no other device is reading from it */
        tni_device_return_all_loans(devices[i]);
        tni_staging_trim(devices[i], 0);
    }
    tni_profile_collect(true);
    tni_gemm_forget_devices();
    while (device_count > 0)
        tni_device_free(devices[--device_count]);
}
