/* The truth is one text, worked out in double precision with no saved state. A set reads it whole,
 * and then again in parts that go on from saved states, beside other sequences. */
#include "checker.h"

enum {
    TOKENS = 12,
    PART = 5, /* tokens of each sequence in a pass */
    STATES = 3
};

/* Runs a layer on a pass whose sequences start at the token `first`, all at the same one. */
typedef struct layer {
    void (*run)(const mw_cpu_kernels *set, const void *layer, mw_worker worker);
    mw_convolution convolution;
    mw_delta_rule rule;
    size_t width, state_floats; /* outputs for a token */
    mw_recurrent_pass pass;
    size_t first;
    float *outputs;
} layer;

static mw_by_token from_token(mw_by_token all, size_t first) {
    all.data += first * all.token_stride;
    return all;
}

static mw_by_token random_heads(checker *c, size_t heads, size_t size, float largest) {
    size_t stride = heads * (size + 1) + 3;
    return (mw_by_token){random_floats(c, TOKENS * stride, largest), 0, stride, size + 1};
}

static double value_at(mw_by_token all, size_t token, size_t head, size_t i) {
    return all.data[token * all.token_stride + head * all.head_stride + i];
}

static float *run_layer(checker *c, const mw_cpu_kernels *set, layer l, size_t threads) {
    l.outputs = allocate(c, l.pass.count * l.pass.tokens * l.width * sizeof(float));
    run(c, set, (task){l.run, &l, mw_delta_rule_scratch(&l.rule) + 1}, threads);
    return l.outputs;
}

/* The first pass leaves two states, one of them in the middle of a sequence. */
static void check_in_parts(checker *c, const mw_cpu_kernels *set, layer l, const float *whole,
                           size_t threads) {
    const struct {
        size_t first;
        mw_state_use uses[2];
    } passes[] = {{0, {{MW_NO_STATE, 2, 2}, {MW_NO_STATE, 0, PART}}},
                  {PART, {{0, MW_NO_STATE, 0}, {0, MW_NO_STATE, 0}}},
                  {2, {{2, MW_NO_STATE, 0}, {2, 1, 4}}},
                  {6, {{1, 0, 1}, {1, MW_NO_STATE, 0}}},
                  {7, {{0, 1, PART}, {0, 2, 1}}}};
    size_t stride = l.state_floats + 7, floats = PART * l.width;
    float *states = allocate(c, STATES * stride * sizeof *states);
    for (size_t i = 0; i < MW_COUNT(passes); i++) {
        l.pass = (mw_recurrent_pass){passes[i].uses, 2, PART, states, stride};
        l.first = passes[i].first;
        const float *outputs = run_layer(c, set, l, threads), *truth = whole + l.first * l.width;
        expect(same_bits(outputs, truth, floats) && same_bits(outputs + floats, truth, floats),
               "a recurrent layer has other bits", set);
    }
}

static void check_layer(checker *c, layer l, const double *truth) {
    const mw_cpu_kernels *set = &mw_portable_cpu_kernels;
    mw_state_use none = {MW_NO_STATE, MW_NO_STATE, 0};
    l.pass = (mw_recurrent_pass){&none, 1, TOKENS, allocate(c, l.state_floats * sizeof(float)), 0};
    const float *whole = run_layer(c, set, l, 1);
    for (size_t i = 0; i < TOKENS * l.width; i++)
        expect(fabs(whole[i] - truth[i]) < 1e-5, "a recurrent layer is wrong", set);
    digest(c, whole, TOKENS * l.width);
    for (size_t i = 0; (set = mw_cpu_kernels_at(i)); i++)
        for (size_t threads = 1; threads <= MOST_THREADS; threads += 2)
            check_in_parts(c, set, l, whole, threads);
    free_all(c);
}

/* ---- The convolution ---- */

static void convolve(const mw_cpu_kernels *set, const void *user, mw_worker worker) {
    const layer *l = user;
    mw_convolution convolution = l->convolution;
    convolution.pass = l->pass;
    convolution.inputs = from_token(convolution.inputs, l->first);
    convolution.outputs = l->outputs;
    set->convolve(&convolution, worker);
}

static void check_convolution(checker *c, size_t channels, size_t taps) {
    mw_convolution v = {.inputs = random_heads(c, 1, channels, 1),
                        .weights = random_floats(c, channels * taps, 1),
                        .channels = channels,
                        .taps = taps};
    double *truth = allocate(c, TOKENS * channels * sizeof *truth);
    for (size_t i = 0; i < TOKENS * channels; i++) {
        size_t token = i / channels, channel = i % channels;
        truth[i] = 0;
        for (size_t age = 0; age < taps && age <= token; age++)
            truth[i] += v.weights[channel * taps + taps - 1 - age] *
                        value_at(v.inputs, token - age, 0, channel);
    }
    check_layer(c, (layer){convolve, v, .width = channels, .state_floats = (taps - 1) * channels},
                truth);
}

/* ---- The delta rule ---- */

static void apply_delta_rule(const mw_cpu_kernels *set, const void *user, mw_worker worker) {
    const layer *l = user;
    mw_delta_rule rule = l->rule;
    mw_by_token *all[] = {&rule.queries, &rule.keys, &rule.values, &rule.gates, &rule.betas};
    for (size_t i = 0; i < MW_COUNT(all); i++)
        *all[i] = from_token(*all[i], l->first);
    rule.pass = l->pass;
    rule.outputs = l->outputs;
    set->apply_delta_rule(&rule, worker);
}

/* One column of a head's matrix depends on no other. */
static void work_out_column(const mw_delta_rule *d, size_t head, size_t column, double *truth) {
    size_t size = d->head_size, key_head = head % d->key_heads;
    double state[MW_LARGEST_HEAD] = {0};
    for (size_t token = 0; token < TOKENS; token++) {
        double delta = value_at(d->values, token, head, column), output = 0;
        for (size_t i = 0; i < size; i++) {
            state[i] *= exp(value_at(d->gates, token, head, 0));
            delta -= state[i] * value_at(d->keys, token, key_head, i);
        }
        for (size_t i = 0; i < size; i++) {
            state[i] +=
                value_at(d->keys, token, key_head, i) * value_at(d->betas, token, head, 0) * delta;
            output += state[i] * value_at(d->queries, token, key_head, i);
        }
        truth[(token * d->heads + head) * size + column] = output / sqrt((double)size);
    }
}

static void check_delta_rule(checker *c, size_t heads, size_t key_heads, size_t size) {
    mw_delta_rule d = {.heads = heads, .key_heads = key_heads, .head_size = size};
    d.queries = random_heads(c, key_heads, size, 1);
    d.keys = random_heads(c, key_heads, size, 1 / sqrtf((float)size));
    d.values = random_heads(c, heads, size, 1);
    d.gates = random_heads(c, heads, 1, 0.3F);
    d.betas = random_heads(c, heads, 1, 1);
    double *truth = allocate(c, TOKENS * heads * size * sizeof *truth);
    for (size_t i = 0; i < heads * size; i++)
        work_out_column(&d, i / size, i % size, truth);
    check_layer(
        c, (layer){apply_delta_rule, .rule = d, heads * size, .state_floats = heads * size * size},
        truth);
}

void check_recurrent_layers(checker *c) {
    check_convolution(c, 32, 2);
    check_convolution(c, 224, 4);
    check_convolution(c, 96, MW_LONGEST_CONVOLUTION);
    check_delta_rule(c, 1, 1, 32);
    check_delta_rule(c, 6, 2, 96);
    check_delta_rule(c, 2, 2, 128);
}
