#include "engine/llama/packing.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/llama/machine.h"
#include "import/gguf_file.h"

enum {
    HUGE_PAGE = 2 << 20,
    MOST_THREADS = 8 /* more would only wait for memory */
};

/* MW_FORMAT_COUNT if we have none for it. */
static mw_weight_type format_of(enum ggml_type type) {
    mw_weight_type found = 0;
    while (found < MW_FORMAT_COUNT && MW_FORMATS[found].gguf_type != (int)type)
        found++;
    return found;
}

static bool is_our_quant(enum ggml_type type) {
    return format_of(type) < MW_FORMAT_COUNT && ggml_is_quantized(type);
}

/* A table of embeddings is only looked up, unless it is the output's weights too. */
static bool is_multiplied(const struct gguf_context *header, const char *name) {
    if (!strcmp(name, "token_embd.weight"))
        return gguf_find_tensor(header, "output.weight") < 0;
    return !strstr(name, "_embd.weight");
}

mw_packing_scope mw_choose_packing(const struct gguf_context *header) {
    size_t ours = 0, all = 0;
    for (int64_t i = 0; i < gguf_get_n_tensors(header); i++) {
        const char *name = gguf_get_tensor_name(header, i);
        size_t size = is_multiplied(header, name) ? gguf_get_tensor_size(header, i) : 0;
        if (is_our_quant(gguf_get_tensor_type(header, i)) && !strstr(name, "_exps."))
            ours += size;
        all += size;
    }
    if (all * (size_t)mw_gguf_part_count(header) > mw_memory_bytes() / 4 * 3)
        return MW_PACKS_NOTHING;
    return ours > all / 2 ? MW_PACKS_ALL : MW_PACKS_THE_REST;
}

/* Only a mapped file has the layout that we know, and pages that can be dropped without loss. */
bool mw_can_pack(mw_packing_scope scope, const struct ggml_tensor *weights) {
    bool is_ours = scope == MW_PACKS_ALL
                       ? format_of(weights->type) < MW_FORMAT_COUNT
                       : scope == MW_PACKS_THE_REST && is_our_quant(weights->type);
    return is_ours && weights->ne[0] % MW_RUN == 0 && ggml_is_matrix(weights) &&
           !weights->view_src && weights->buffer &&
           !strcmp(ggml_backend_buffer_name(weights->buffer), "CPU_Mapped");
}

double mw_packing_row_cost(const mw_packing *packing) {
    double cost = 0;
    for (size_t i = 0; i < packing->tensors.count; i++) {
        const mw_matrix *matrix = &packing->tensors.at[i].matrix;
        cost += (double)(matrix->rows * matrix->columns) * MW_FORMATS[matrix->type].cost;
    }
    return cost;
}

bool mw_packing_add(mw_packing *packing, struct ggml_tensor *weights) {
    for (size_t i = 0; i < packing->tensors.count; i++)
        if (packing->tensors.at[i].tensor == weights)
            return true;
    mw_matrix matrix = {.type = format_of(weights->type),
                        .rows = (size_t)weights->ne[1],
                        .columns = (size_t)weights->ne[0]};
    return MW_PUSH(&packing->tensors, ((mw_packed_tensor){matrix, weights}));
}

static void drop_pages(char *start, size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)start % page;
    if (bytes > skipped)
        madvise(start + skipped, (bytes - skipped) / page * page, MADV_DONTNEED);
}

static void pack_tensor(const mw_cpu_kernels *kernels, const mw_packed_tensor *packed) {
    size_t row_bytes = packed->tensor->nb[1], rows = packed->matrix.rows;
    size_t step = mw_round_up(HUGE_PAGE / row_bytes + 1, kernels->tile_rows);
    for (size_t first = 0; first < rows; first += step) {
        size_t count = MW_MIN(rows - first, step);
        kernels->pack(&packed->matrix, packed->tensor->data, first, count);
        drop_pages(packed->tensor->data, (first + count) * row_bytes);
    }
}

/* Packs the tensors that start in its part of the memory. */
typedef struct {
    const mw_packing *packing;
    const mw_cpu_kernels *kernels;
    size_t from, to;
    pthread_t thread;
    bool has_thread;
} packer;

static void *pack_part(void *user) {
    const packer *p = user;
    for (size_t i = 0; i < p->packing->tensors.count; i++) {
        const mw_packed_tensor *packed = &p->packing->tensors.at[i];
        size_t offset = (size_t)((char *)packed->matrix.packed - p->packing->memory);
        if (offset >= p->from && offset < p->to)
            pack_tensor(p->kernels, packed);
    }
    return NULL;
}

/* Huge pages make both the packing and every pass quicker. */
static bool allocate(mw_packing *packing, const mw_cpu_kernels *kernels) {
    for (size_t i = 0; i < packing->tensors.count; i++)
        packing->bytes += mw_packed_bytes(kernels, &packing->tensors.at[i].matrix);
    void *memory =
        mmap(NULL, packing->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
#ifdef MADV_HUGEPAGE
    madvise(memory, packing->bytes, MADV_HUGEPAGE);
#endif
    char *next = packing->memory = memory;
    for (size_t i = 0; i < packing->tensors.count; i++) {
        mw_packed_tensor *packed = &packing->tensors.at[i];
        packed->matrix.packed = next;
        packed->matrix.next = i + 1 < packing->tensors.count ? &packed[1].matrix : NULL;
        packed->tensor->extra = packed;
        next += mw_packed_bytes(kernels, &packed->matrix);
    }
    return true;
}

bool mw_packing_run(mw_packing *packing, const mw_cpu_kernels *kernels, size_t threads) {
    packer packers[MOST_THREADS];
    if (!packing->tensors.count)
        return true;
    if (!allocate(packing, kernels))
        return false;
    threads = MW_MIN(threads, MOST_THREADS);
    for (size_t i = 0; i < threads; i++) {
        packer *p = &packers[i];
        *p = (packer){packing, kernels, packing->bytes * i / threads,
                      .to = packing->bytes * (i + 1) / threads};
        p->has_thread = i + 1 < threads && pthread_create(&p->thread, NULL, pack_part, p) == 0;
        if (!p->has_thread)
            pack_part(p);
    }
    for (size_t i = 0; i < threads; i++)
        if (packers[i].has_thread)
            pthread_join(packers[i].thread, NULL);
    return true;
}

/* ggml uses `extra` too, for the tensors that it packs itself. */
const mw_matrix *mw_packed(const mw_packing *packing, const struct ggml_tensor *weights) {
    size_t offset = (uintptr_t)weights->extra - (uintptr_t)packing->tensors.at;
    const mw_packed_tensor *packed = weights->extra;
    return offset < packing->tensors.count * sizeof *packed ? &packed->matrix : NULL;
}

void mw_packing_release(mw_packing *packing) {
    if (packing->memory)
        munmap(packing->memory, packing->bytes);
    free(packing->tensors.at);
    *packing = (mw_packing){0};
}
