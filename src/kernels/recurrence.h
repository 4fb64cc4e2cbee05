/* The convolution and the delta rule of a recurrent layer. They go token by token, with one channel
 * or one column of a state in each lane, so reading a text gives the bits that decoding it does. */

enum {
    STRIP = MW_HEAD_STEP, /* columns that are worked on together */
    STRIP_VECTORS = STRIP / LANES
};

INLINE const float *floats_at(mw_by_token all, size_t sequence, size_t token, size_t head) {
    return all.data + sequence * all.sequence_stride + token * all.token_stride +
           head * all.head_stride;
}

/* ---- The convolution. Its state is the last inputs, the oldest first. ---- */

typedef float strip_of_taps[MW_LONGEST_CONVOLUTION][STRIP];

static void convolve_strip(const mw_convolution *c, size_t first, strip_of_taps weights,
                           size_t sequence) {
    const mw_recurrent_pass *pass = &c->pass;
    mw_state_use use = pass->uses[sequence];
    size_t last = c->taps - 1;
    strip_of_taps window = {0};
    for (size_t tap = 0; use.from != MW_NO_STATE && tap < last; tap++)
        memcpy(window[tap],
               pass->states + (size_t)use.from * pass->state_stride + tap * c->channels + first,
               sizeof *window);
    for (size_t token = 0; token < pass->tokens; token++) {
        float *outputs = c->outputs + (sequence * pass->tokens + token) * c->channels + first;
        memcpy(window[last], floats_at(c->inputs, sequence, token, 0) + first, sizeof *window);
        for (size_t i = 0; i < STRIP; i += LANES) {
            vf sum = splat(0);
            for (size_t tap = 0; tap <= last; tap++)
                sum = multiply_add(*(vf *)(window[tap] + i), *(vf *)(weights[tap] + i), sum);
            *(vf *)(outputs + i) = sum;
        }
        for (size_t tap = 0; tap < last; tap++)
            memcpy(window[tap], window[tap + 1], sizeof *window);
        for (size_t tap = 0; use.to != MW_NO_STATE && token + 1 == use.after && tap < last; tap++)
            memcpy(pass->states + (size_t)use.to * pass->state_stride + tap * c->channels + first,
                   window[tap], sizeof *window);
    }
}

static void convolve(const mw_convolution *c, mw_worker worker) {
    size_t strips = c->channels / STRIP, end = share(strips, worker.index + 1, worker.count);
    for (size_t strip = share(strips, worker.index, worker.count); strip < end; strip++) {
        strip_of_taps weights;
        for (size_t tap = 0; tap < c->taps; tap++)
            for (size_t i = 0; i < STRIP; i++)
                weights[tap][i] = c->weights[(strip * STRIP + i) * c->taps + tap];
        for (size_t sequence = 0; sequence < c->pass.count; sequence++)
            convolve_strip(c, strip * STRIP, weights, sequence);
    }
}

/* ---- The delta rule. Its state is each head's strips, one after another. ---- */

typedef struct {
    const float *query, *key, *value;
    float decay, beta;
    float *output;
} delta_token;

/* The new strip may be written over the old. `next` is fetched meanwhile. */
static void update_strip(delta_token t, size_t size, const float *old, float *new,
                         const float *next) {
    vf sums[STRIP_VECTORS], deltas[STRIP_VECTORS];
    EACH (v, STRIP_VECTORS)
        sums[v] = splat(0);
    for (size_t i = 0; i < size; i++)
        EACH (v, STRIP_VECTORS)
            sums[v] =
                multiply_add(*(const vf *)(old + i * STRIP + v * LANES), splat(t.key[i]), sums[v]);
    EACH (v, STRIP_VECTORS) {
        deltas[v] = (*(const vf *)(t.value + v * LANES) - sums[v] * t.decay) * t.beta;
        sums[v] = splat(0);
    }
    for (size_t i = 0; i < size; i++) {
        EACH (line, STRIP * sizeof(float) / LINE)
            prefetch(next, i * STRIP * sizeof(float) + line * LINE);
        EACH (v, STRIP_VECTORS) {
            vf decayed = *(const vf *)(old + i * STRIP + v * LANES) * t.decay;
            vf own = multiply_add(deltas[v], splat(t.key[i]), decayed);
            *(vf *)(new + i *STRIP + v *LANES) = own;
            sums[v] = multiply_add(own, splat(t.query[i]), sums[v]);
        }
    }
    EACH (v, STRIP_VECTORS)
        *(vf *)(t.output + v * LANES) = sums[v] * (1 / sqrtf((float)size));
}

static delta_token delta_token_at(const mw_delta_rule *d, size_t sequence, size_t token,
                                  size_t strip) {
    size_t head = strip * STRIP / d->head_size, key_head = head % d->key_heads;
    return (delta_token){
        .query = floats_at(d->queries, sequence, token, key_head),
        .key = floats_at(d->keys, sequence, token, key_head),
        .value = floats_at(d->values, sequence, token, head) + strip * STRIP % d->head_size,
        .decay = expf(*floats_at(d->gates, sequence, token, head)),
        .beta = *floats_at(d->betas, sequence, token, head),
        .output = d->outputs + (sequence * d->pass.tokens + token) * d->heads * d->head_size +
                  strip * STRIP};
}

/* A strip stays in the first-level cache for all of a sequence's tokens. */
static void run_strip(const mw_delta_rule *d, size_t sequence, size_t strip, float *scratch) {
    const mw_recurrent_pass *pass = &d->pass;
    mw_state_use use = pass->uses[sequence];
    size_t floats = d->head_size * STRIP;
    float *own = pass->states + strip * floats;
    const float *old = scratch;
    if (use.from == MW_NO_STATE)
        memset(scratch, 0, floats * sizeof *scratch);
    else
        old = own + (size_t)use.from * pass->state_stride;
    for (size_t token = 0; token < pass->tokens; token++) {
        bool is_kept = use.to != MW_NO_STATE && token + 1 == use.after;
        float *new = is_kept ? own + (size_t)use.to * pass->state_stride : scratch;
        update_strip(delta_token_at(d, sequence, token, strip), d->head_size, old, new,
                     old == scratch ? scratch : old + floats);
        old = new;
    }
}

static void apply_delta_rule(const mw_delta_rule *d, mw_worker worker) {
    size_t strips = d->heads * d->head_size / STRIP,
           end = share(strips, worker.index + 1, worker.count);
    for (size_t strip = share(strips, worker.index, worker.count); strip < end; strip++)
        for (size_t sequence = 0; sequence < d->pass.count; sequence++)
            run_strip(d, sequence, strip, worker.scratch);
}
