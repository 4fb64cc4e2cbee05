/* Weights times tokens: how threads share them out, and in what order the tiles go by. */
#include "kernels/tile_products.h"

enum {
    FETCHING_ROUNDS = 3,    /* of tokens, over which the fetching of the next tile is spread */
    FEWEST_SHARED_OUT = 48, /* tokens for which a thread may as well read all weights itself */
    TOKENS_AT_ONCE = 96     /* whose inputs stay in the cache while the weights go by */
};

_Static_assert((int)TILE_TOKENS <= MW_MOST_TILE_TOKENS && TOKENS_AT_ONCE % TILE_TOKENS == 0,
               "rounded inputs lie in groups");

/* Some of a product's tokens. */
typedef struct {
    const uint8_t *rounded;
    size_t first, count;
} token_run;

static const void *inputs_from(const mw_product *product, token_run run, size_t token) {
    if (MW_FORMATS[product->weights->type].inputs == MW_FOR_FLOATS)
        return product->inputs + (run.first + token) * product->input_stride;
    return run.rounded + token * rounded_bytes(product->weights);
}

/* The tile that starts at `row`. The first few rounds of tokens each fetch a share of the `next`.
 */
static void multiply_rows(const mw_product *product, size_t row, token_run run,
                          const uint8_t *next) {
    const mw_matrix *matrix = product->weights;
    size_t rows = MW_MIN(matrix->rows - row, TILE_ROWS), runs = matrix->columns / MW_RUN;
    size_t rounds = MW_MIN(mw_round_up(run.count, TILE_TOKENS) / TILE_TOKENS, FETCHING_ROUNDS);
    size_t part = stream_bytes(matrix->type), steps = fetches_a_run(matrix->type);
    read_ahead ahead = {next, 0, runs * part, part / (steps * rounds) + 1};
    float padded[TILE_TOKENS][TILE_ROWS];
    for (size_t done = 0, tokens; done < run.count; done += tokens) {
        float *outputs = product->outputs + (run.first + done) * matrix->rows + row;
        tile_job job = {.weights = tile_of(matrix, row),
                        .inputs = inputs_from(product, run, done),
                        .columns = matrix->columns,
                        .input_stride = product->input_stride,
                        .outputs = rows < TILE_ROWS ? *padded : outputs,
                        .output_stride = rows < TILE_ROWS ? TILE_ROWS : matrix->rows,
                        .ahead = ahead};
        tokens = MW_MIN(run.count - done, TILE_TOKENS);
        job.ahead.start = done < rounds * TILE_TOKENS ? next : NULL;
        MULTIPLY_TILE[matrix->type](&job, tokens);
        ahead.offset += runs * steps * ahead.step;
        for (size_t t = 0; rows < TILE_ROWS && t < tokens; t++)
            memcpy(outputs + t * matrix->rows, padded[t], rows * sizeof(float));
    }
}

/* Where a member of a team begins. */
static size_t first_row(const mw_matrix *matrix, size_t member, size_t members) {
    return share(mw_round_up(matrix->rows, TILE_ROWS) / TILE_ROWS, member, members) * TILE_ROWS;
}

/* With no barrier, each thread must round the inputs that it uses. So many tokens are shared out
 * among teams of threads, and a team shares out the rows. */
static void multiply(const mw_product *product, mw_worker worker) {
    const mw_matrix *matrix = product->weights;
    size_t teams = MW_MAX(MW_MIN(product->tokens / FEWEST_SHARED_OUT, worker.count), 1);
    while (worker.count % teams)
        teams--;
    size_t members = worker.count / teams, team = worker.index / members;
    size_t member = worker.index % members, first = share(product->tokens, team, teams);
    size_t count = share(product->tokens, team + 1, teams) - first;
    size_t from = first_row(matrix, member, members), to = first_row(matrix, member + 1, members);
    uint8_t *inputs = worker.scratch;
    if (!product->rounded)
        round_inputs(product, first, count, inputs);
    for (size_t done = 0; done < count; done += TOKENS_AT_ONCE) {
        token_run run = {inputs + done * rounded_bytes(matrix), first + done,
                         MW_MIN(count - done, TOKENS_AT_ONCE)};
        const mw_matrix *next = matrix->next && done + run.count == count ? matrix->next : matrix;
        const uint8_t *after = tile_of(next, first_row(next, member, members));
        for (size_t row = from; row < to; row += TILE_ROWS)
            multiply_rows(product, row, run,
                          row + TILE_ROWS < to ? tile_of(matrix, row + TILE_ROWS) : after);
    }
}
