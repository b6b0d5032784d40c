/* One job over all devices: the Mandelbrot set's escape times, with a band of rows for each device.
 * It is checked against the same job on one device. */
#include <stdio.h>
#include <tensorcl/tensorcl.h>

enum { SIDE = 2048, STEPS = 20, MAX_DEVICES = 64 };

static tn_tensor escape_times(tn_tensor imaginary)
{
    tn_scope_begin();
    tn_tensor real = tn_linspace(tn_device_of(imaginary), TN_F32, -2, 1, SIDE, true);
    tn_tensor x = real;
    tn_tensor y = imaginary;
    tn_tensor times = tn_int(0);
    for (int step = 0; step < STEPS; step++) {
        tn_tensor xx = tn_square(x);
        tn_tensor yy = tn_square(y);
        times = tn_add(times, tn_cast(tn_less(tn_add(xx, yy), tn_int(4)), TN_I32));
        y = tn_add(tn_mul(tn_add(x, x), y), imaginary);
        x = tn_add(tn_sub(xx, yy), real);
    }
    return tn_scope_end(times);
}

int main(void)
{
    tn_device *devices[MAX_DEVICES];
    int count = 0;
    for (; count < tn_device_count() && count < MAX_DEVICES; count++)
        devices[count] = tn_device_get(count);

    tn_scope_begin();
    tn_device *home = tn_device_default();
    tn_tensor rows = tn_reshape(tn_linspace(home, TN_F32, -1.5, 1.5, SIDE, true), TN_DIMS(SIDE, 1));
    tn_tensor bands[MAX_DEVICES];
    tn_shard(rows, 0, devices, NULL, count, bands);
    for (int i = 0; i < count; i++)
        bands[i] = escape_times(bands[i]);
    tn_tensor image = tn_unshard(bands, count, 0, home);

    int64_t differing = 0;
    tn_tensor check = tn_count_nonzero(tn_sub(image, escape_times(rows)), TN_ALL_AXES, false);
    if (tn_check(rows) != TN_OK || tn_into_data(check, &differing, sizeof differing) != TN_OK) {
        fprintf(stderr, "%s\n", tn_last_error());
        return 1;
    }
    printf("%d devices: %lld pixels differ from one device's\n", count, (long long)differing);
    tn_scope_end(TN_NONE);
    return differing != 0;
}
