/* Trains a small convolutional network on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017), and saves
 * it:
 *
 *   train_fashion WEIGHTS.safetensors [STEPS [DEVICE...]]
 *
 * With several devices, each takes a part of every batch. The data is where Debian's package
 * dataset-fashion-mnist puts it, or in the folder that FASHION_MNIST names. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tensorcl/tensorcl.h>
#include <time.h>
#include <zlib.h>

enum {
    TRAINING = 60000,
    TESTING = 10000,
    SIDE = 28,
    BATCH = 100,
    PARAMETERS = 8,
    MAX_DEVICES = 16
};

static const char *const names[PARAMETERS] = {"conv1.weight", "conv1.bias",   "conv2.weight",
                                              "conv2.bias",   "dense.weight", "dense.bias",
                                              "out.weight",   "out.bias"};
static const tn_dims shapes[PARAMETERS] = {
    {4, {16, 1, 3, 3}},      {1, {16}},  {4, {32, 16, 3, 3}}, {1, {32}},
    {2, {128, 32L * 7 * 7}}, {1, {128}}, {2, {10, 128}},      {1, {10}}};
static tn_device *devices[MAX_DEVICES];
static int device_count;

typedef struct examples {
    tn_tensor images, labels;
} examples;

static void check(tn_status status)
{
    if (status != TN_OK)
        exit(fprintf(stderr, "%s\n", tn_last_error()) != 0);
}

static tn_tensor read_bytes(const char *name, long header, tn_dims shape, size_t bytes)
{
    const char *folder = getenv("FASHION_MNIST");
    char path[4096];
    snprintf(path, sizeof path, "%s/%s-ubyte.gz",
             folder ? folder : "/usr/share/datasets/fashion-mnist", name);
    gzFile file = gzopen(path, "rb");
    void *data = malloc(bytes);
    if (!file || !data || gzseek(file, header, SEEK_SET) != header ||
        gzfread(data, bytes, 1, file) != 1)
        exit(fprintf(stderr, "cannot read %s; install dataset-fashion-mnist\n", path) != 0);
    tn_tensor t = tn_from_data(devices[0], TN_U8, shape, data, bytes);
    gzclose(file);
    free(data);
    return t;
}

static examples read_examples(const char *images, const char *labels, int64_t count)
{
    return (examples){read_bytes(images, 16, TN_DIMS(count, 1, SIDE, SIDE), count * SIDE * SIDE),
                      read_bytes(labels, 8, TN_DIMS(count), count)};
}

static tn_tensor logits_of(const tn_tensor *p, tn_tensor images)
{
    tn_tensor x = tn_div(images, tn_float(255));
    for (int i = 0; i < 4; i += 2) {
        x = tn_conv(x, p[i], p[i + 1], TN_DIMS(1), TN_DIMS(1), TN_DIMS(1), 1);
        x = tn_relu(tn_max_pool(x, TN_DIMS(2), TN_NO_DIMS, TN_NO_DIMS));
    }
    x = tn_reshape(x, TN_DIMS(-1, shapes[4].at[1]));
    x = tn_relu(tn_add(tn_matmul(x, tn_transpose(p[4])), p[5]));
    return tn_add(tn_matmul(x, tn_transpose(p[6])), p[7]);
}

/* The gradients follow the weights' copies back to the first device, and add up there. */
static tn_tensor loss_of(const tn_tensor *parameters, int count, void *context)
{
    const examples *batch = context;
    tn_tensor images[MAX_DEVICES];
    tn_tensor labels[MAX_DEVICES];
    tn_tensor losses[MAX_DEVICES];
    tn_shard(batch->images, 0, devices, NULL, device_count, images);
    tn_shard(batch->labels, 0, devices, NULL, device_count, labels);
    for (int d = 0; d < device_count; d++) {
        tn_tensor copies[PARAMETERS] = {{0}};
        for (int i = 0; i < count; i++)
            copies[i] = tn_to_device(parameters[i], devices[d]);
        losses[d] = tn_cross_entropy(logits_of(copies, images[d]), labels[d]);
    }
    return tn_mean(tn_unshard(losses, device_count, 0, devices[0]), TN_ALL_AXES, false);
}

static void blend(tn_tensor *average, tn_tensor latest, double share)
{
    tn_assign(average,
              tn_add(tn_mul(*average, tn_float(1 - share)), tn_mul(latest, tn_float(share))));
}

/* One step of Adam. Returns the loss before it. */
static tn_tensor learn(tn_tensor *parameters, tn_tensor (*moments)[2], examples batch, int step,
                       double rate)
{
    tn_tensor gradients[PARAMETERS];
    tn_tensor loss = tn_value_and_grad(loss_of, parameters, PARAMETERS, &batch, gradients);
    tn_tensor size = tn_float(rate * sqrt(1 - pow(0.999, step + 1)) / (1 - pow(0.9, step + 1)));
    for (int i = 0; i < PARAMETERS; i++) {
        blend(&moments[i][0], gradients[i], 0.1);
        blend(&moments[i][1], tn_square(gradients[i]), 0.001);
        tn_tensor direction = tn_div(moments[i][0], tn_add(tn_sqrt(moments[i][1]), tn_float(1e-8)));
        tn_assign(&parameters[i], tn_sub(parameters[i], tn_mul(direction, size)));
    }
    return loss;
}

static double accuracy(const tn_tensor *parameters, examples test)
{
    int64_t correct = 0;
    for (int start = 0; start < TESTING; start += BATCH) {
        tn_scope_begin();
        tn_tensor guesses = tn_argmax(
            logits_of(parameters, tn_narrow(test.images, 0, start, BATCH)), TN_DIMS(1), false);
        int64_t right = 0;
        check(tn_into_data(
            tn_sum(tn_equal(guesses, tn_narrow(test.labels, 0, start, BATCH)), TN_ALL_AXES, false),
            &right, sizeof right));
        correct += right;
        tn_scope_end(TN_NONE);
    }
    return 100.0 * (double)correct / TESTING;
}

static double milliseconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static void train(tn_tensor *parameters, examples all, int steps)
{
    tn_generator generator = {.seed = 2};
    tn_tensor moments[PARAMETERS][2];
    for (int i = 0; i < 2 * PARAMETERS; i++)
        moments[i / 2][i % 2] = tn_zeros_like(parameters[i / 2]);
    double last_report = milliseconds();
    for (int step = 0, reported = -1; step < steps; step++) {
        tn_scope_begin();
        tn_tensor picks = tn_random_uniform(&generator, devices[0], TN_I32, TN_DIMS(BATCH),
                                            tn_int(0), tn_int(TRAINING));
        examples batch = {tn_take(all.images, picks, 0), tn_take(all.labels, picks, 0)};
        float loss = 0;
        check(
            tn_into_data(learn(parameters, moments, batch, step, 4e-3 * (1 - (double)step / steps)),
                         &loss, sizeof loss));
        tn_scope_end(TN_NONE);
        if (step < 4 || step % 100 == 99) {
            printf("step %4d of %d: loss %.3f, %6.1f ms a step, peak memory %.1f MB\n", step + 1,
                   steps, loss, (milliseconds() - last_report) / (step - reported),
                   1e-6 * (double)tn_device_stats(devices[0]).peak_bytes);
            fflush(stdout);
            last_report = milliseconds();
            reported = step;
        }
    }
}

int main(int argc, char **argv)
{
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 1200;
    if (argc < 2 || argc > 3 + MAX_DEVICES || steps < 1 || steps > 1000000)
        return 2 * (fputs("usage: train_fashion WEIGHTS.safetensors [STEPS [DEVICE...]]\n",
                          stderr) != 0);
    do {
        devices[device_count] =
            argc > 3 ? tn_device_find(argv[3 + device_count]) : tn_device_default();
        check(devices[device_count] ? TN_OK : TN_ERROR_DEVICE);
    } while (3 + ++device_count < argc);

    tn_generator generator = {.seed = 1};
    tn_tensor parameters[PARAMETERS];
    for (int i = 0; i < PARAMETERS; i++) {
        int64_t inputs =
            shapes[i].at[1] * (shapes[i].count == 4 ? 9 : 1); /* of each output; 0 for a bias */
        parameters[i] = tn_random_normal(&generator, devices[0], TN_F32, shapes[i], 0,
                                         inputs ? sqrt(1.0 / (double)inputs) : 0);
    }
    train(parameters, read_examples("train-images-idx3", "train-labels-idx1", TRAINING),
          (int)steps);
    check(tn_save_safetensors(parameters, names, PARAMETERS, argv[1]));
    printf("test accuracy %.2f%%\n",
           accuracy(parameters, read_examples("t10k-images-idx3", "t10k-labels-idx1", TESTING)));
    tn_shutdown();
    return 0;
}
