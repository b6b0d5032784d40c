/* Continues a prompt with GPT-2, greedily: gpt2 FOLDER PROMPT [TOKENS [LOGITS.npy]]
 * The folder has model.safetensors and vocab.json, from openai-community/gpt2 on Hugging Face. The
 * last argument saves the logits that follow the prompt. */
#include "gpt2_tokens.h"

#include <tensorcl/tensorcl.h>
#include <time.h>

enum { LAYERS = 12, HEADS = 12, WIDTH = 768, CONTEXT = 1024, END_OF_TEXT = 50256 };
enum { WINDOW_STEP = 64 }; /* attention's window grows by this much, so its plan is seldom new */

typedef struct affine {
    tn_tensor weight, bias;
} affine;

static struct layer {
    affine norm_1, attend, project, norm_2, widen, narrow;
    tn_tensor cache; /* keys and values: [2, HEADS, CONTEXT, WIDTH / HEADS] */
} layers[LAYERS];
static tn_tensor embeddings, positions;
static affine final_norm;
static tn_device *device;

static affine load_affine(tn_safetensors *file, const char *format, int layer)
{
    char stem[64];
    char names[2][80];
    snprintf(stem, sizeof stem, format, layer);
    snprintf(names[0], sizeof names[0], "%s.weight", stem);
    snprintf(names[1], sizeof names[1], "%s.bias", stem);
    return (affine){tn_safetensors_load(file, device, names[0]),
                    tn_safetensors_load(file, device, names[1])};
}

static void load_model(tn_safetensors *file)
{
    embeddings = tn_safetensors_load(file, device, "wte.weight");
    positions = tn_safetensors_load(file, device, "wpe.weight");
    final_norm = load_affine(file, "ln_f", 0);
    for (int i = 0; i < LAYERS; i++)
        layers[i] =
            (struct layer){load_affine(file, "h.%d.ln_1", i),
                           load_affine(file, "h.%d.attn.c_attn", i),
                           load_affine(file, "h.%d.attn.c_proj", i),
                           load_affine(file, "h.%d.ln_2", i),
                           load_affine(file, "h.%d.mlp.c_fc", i),
                           load_affine(file, "h.%d.mlp.c_proj", i),
                           tn_zeros(device, TN_F32, TN_DIMS(2, HEADS, CONTEXT, WIDTH / HEADS))};
}

static tn_tensor linear(tn_tensor x, affine a)
{
    return tn_add(tn_matmul(x, a.weight), a.bias);
}

static tn_tensor norm(tn_tensor x, affine a)
{
    return tn_layer_norm(x, a.weight, a.bias, 1e-5);
}

/* x has the positions from `start` on, and `visible` says which of the cache's each may see. */
static tn_tensor attend(struct layer *l, tn_tensor x, int start, tn_tensor visible)
{
    const tn_range all = {TN_OPEN, TN_OPEN, 1};
    int64_t count = tn_shape(x).at[0];
    tn_tensor qkv = tn_reshape(linear(x, l->attend), TN_DIMS(count, 3, HEADS, -1));
    qkv = tn_permute(qkv, TN_DIMS(1, 2, 0, 3));
    tn_assign(&l->cache,
              tn_slice_assign(l->cache, (tn_range[]){all, all, {start, start + count, 1}}, 3,
                              tn_narrow(qkv, 0, 1, 2)));
    tn_tensor seen[2];
    tn_unstack(tn_narrow(l->cache, 2, 0, tn_shape(visible).at[1]), 0, seen, 2);
    tn_tensor mixed = tn_attention(tn_narrow(qkv, 0, 0, 1), seen[0], seen[1], visible, false, 0);
    return linear(tn_reshape(tn_swap_dims(mixed, 1, 2), TN_DIMS(count, WIDTH)), l->project);
}

/* The logits for the token after tokens[start], ..., tokens[end - 1]. */
static tn_tensor predict(const int *tokens, int start, int end)
{
    int count = end - start;
    int window = (end + WINDOW_STEP - 1) / WINDOW_STEP * WINDOW_STEP;
    tn_scope_begin();
    tn_tensor visible = tn_tril(tn_ones(device, TN_BOOL, TN_DIMS(count, window)), start);
    tn_tensor given =
        tn_from_data(device, TN_I32, TN_DIMS(count), tokens + start, count * sizeof *tokens);
    tn_tensor x = tn_add(tn_take(embeddings, given, 0), tn_narrow(positions, 0, start, count));
    for (struct layer *l = layers; l < layers + LAYERS; l++) {
        x = tn_add(x, attend(l, norm(x, l->norm_1), start, visible));
        x = tn_add(x, linear(tn_gelu(linear(norm(x, l->norm_2), l->widen), true), l->narrow));
    }
    return tn_scope_end(
        tn_matmul(norm(tn_narrow(x, 0, -1, 1), final_norm), tn_transpose(embeddings)));
}

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int fail(const char *message)
{
    return fprintf(stderr, "%s\n", message) != 0;
}

static int generate(int *tokens, int prompt, int wanted, const char *logits_path)
{
    double times[CONTEXT + 1] = {seconds()};
    uint64_t early_builds = 0;
    int made = 0;
    for (int64_t next = 0; made < wanted && prompt + made <= CONTEXT && next != END_OF_TEXT;
         made++) {
        tn_scope_begin();
        tn_tensor logits = predict(tokens, made ? prompt + made - 1 : 0, prompt + made);
        if ((made == 0 && logits_path && tn_save_npy(logits, logits_path) != TN_OK) ||
            tn_into_data(tn_argmax(logits, TN_ALL_AXES, false), &next, sizeof next) != TN_OK)
            return fail(tn_last_error());
        tn_scope_end(TN_NONE);
        tokens[prompt + made] = (int)next;
        fputs(next == END_OF_TEXT ? "" : token_texts[next], stdout);
        fflush(stdout);
        times[made + 1] = seconds();
        tn_stats stats = tn_device_stats(device);
        early_builds = made < 3 ? stats.compiles + stats.disk_cache_hits : early_builds;
    }
    tn_stats stats = tn_device_stats(device);
    fprintf(stderr, "\nprompt: %d tokens in %.1f ms\n", prompt, 1e3 * (times[1] - times[0]));
    if (made > 3)
        fprintf(stderr, "after the third token: %.1f tokens/s, %d new kernels, %d forced copies\n",
                (made - 3) / (times[made] - times[3]),
                (int)(stats.compiles + stats.disk_cache_hits - early_builds),
                (int)stats.forced_copies);
    return 0;
}

int main(int argc, char **argv)
{
    long wanted = argc > 3 ? strtol(argv[3], NULL, 10) : 50;
    if (argc < 3 || argc > 5 || wanted < 1)
        return 2 * fail("usage: gpt2 FOLDER PROMPT [TOKENS [LOGITS.npy]]");
    char path[4096];
    snprintf(path, sizeof path, "%s/vocab.json", argv[1]);
    if (!load_tokens(path))
        return fail("the folder has no vocab.json of GPT-2's");
    snprintf(path, sizeof path, "%s/model.safetensors", argv[1]);
    tn_safetensors *file = tn_safetensors_open(path);
    if (!file || !(device = tn_device_default()))
        return fail(tn_last_error());
    load_model(file);
    tn_safetensors_close(file);

    int *tokens = calloc(strlen(argv[2]) + CONTEXT + 1, sizeof *tokens);
    int prompt = tokens ? encode(argv[2], tokens) : 0;
    fputs(argv[2], stdout);
    int status = prompt < 1 || prompt > CONTEXT
                     ? fail("\nthe prompt has to have 1 to 1024 tokens")
                     : generate(tokens, prompt, wanted < CONTEXT ? (int)wanted : CONTEXT,
                                argc > 4 ? argv[4] : NULL);
    free(tokens);
    return status;
}
