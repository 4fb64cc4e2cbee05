/* Reads a checkpoint's tensors, from one safetensors file or from its shards. */
#ifndef MW_SAFETENSORS_H
#define MW_SAFETENSORS_H

#include "hub/files.h"

typedef struct {
    char name[160];
    int file;
    uint64_t offset;
    mw_dtype type;
    bool readable;        /* floats, in one or two dimensions */
    size_t rows, columns; /* a vector is one row */
    bool used;
} mw_tensor;

typedef struct {
    MW_ARRAY(mw_tensor) tensors;
    MW_ARRAY(int) files;
    mw_bytes buffer;
} mw_checkpoint_files;

/* The caller closes it either way. */
mw_status mw_safetensors_open(const char *folder, mw_checkpoint_files *files, mw_error *error);
void mw_safetensors_close(mw_checkpoint_files *files);
mw_tensor *mw_safetensors_find(const mw_checkpoint_files *files, const char *name);
/* Reads `count` values from index `first` on. */
mw_status mw_safetensors_read(mw_checkpoint_files *files, const mw_tensor *tensor, size_t first,
                              size_t count, float *values, mw_error *error);
mw_status mw_safetensors_differ(mw_checkpoint_files *files, const mw_tensor *a, const mw_tensor *b,
                                bool *differ, mw_error *error);

#endif
