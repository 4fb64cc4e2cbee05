#include "support.h"

#include <dirent.h>
#include <unistd.h>

#include "import/gguf_file.h"
#include "import/import.h"

static mw_path folder;

static void remove_scratch(void) {
    DIR *listing = opendir(folder.text);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    if (listing)
        closedir(listing);
    rmdir(folder.text);
}

const char *scratch_folder(void) {
    if (!*folder.text) {
        mw_path_format(&folder, NULL, "%s/midword-fuzz-XXXXXX",
                       getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        REQUIRE(mkdtemp(folder.text) && !atexit(remove_scratch));
        mw_llama_set_up(false);
    }
    return folder.text;
}

const char *write_scratch(const char *name, const void *data, size_t size) {
    static mw_path path;
    mw_path_format(&path, NULL, "%s/%s", scratch_folder(), name);
    unlink(path.text);
    FILE *file = fopen(path.text, "wb");
    REQUIRE(file && fwrite(size ? data : "", 1, size, file) == size && !fclose(file));
    return path.text;
}

void write_configs(const char *text, size_t size) {
    static const char *const names[] = {"config.json", "tokenizer.json", "tokenizer_config.json"};
    for (size_t i = 0, at = 0; i < MW_COUNT(names); i++) {
        const char *end = memchr(text + at, '\n', size - at);
        size_t length = end ? (size_t)(end - text) - at : size - at;
        write_scratch(names[i], text + at, length);
        at += length + (end != NULL);
    }
}

void write_weights(void) {
    mw_bytes header = {0}, file = {0};
    REQUIRE(mw_read_text(CORPUS "/safetensors/llama", &header, NULL) == MW_OK);
    uint64_t length = header.count;
    static const char zeros[1 << 13] = {0};
    REQUIRE(MW_APPEND(&file, &length, sizeof length) && MW_APPEND(&file, header.at, header.count) &&
            MW_APPEND(&file, zeros, sizeof zeros));
    write_scratch("model.safetensors", file.at, file.count);
    free(header.at);
    free(file.at);
}

const char *import_scratch(const char *precision) {
    const char *path = write_scratch("out.gguf", "", 0);
    FILE *file = fopen(path, "wb");
    mw_error error = {0};
    REQUIRE(file);
    mw_status status =
        mw_import_write(scratch_folder(), "scratch", &(mw_model_options){.precision = precision},
                        file, path, &error);
    fclose(file);
    REQUIRE(status == MW_OK ? mw_gguf_check(path, NULL) == MW_OK : *error.message);
    return status == MW_OK ? path : NULL;
}

static mw_status make_up_rows(void *user, mw_pass *pass, mw_error *error) {
    (void)user, (void)error;
    for (size_t i = 0; i < mw_pass_count(pass); i++) {
        const mw_query *query = mw_pass_query(pass, i);
        float row[64];
        for (size_t id = 0; id < MW_COUNT(row); id++)
            row[id] =
                (float)(mw_mix(query->length * 64 + id, (uint64_t)query->path[query->length - 1]) %
                        100) /
                10;
        mw_pass_answer(pass, i, (mw_row){row, MW_F32, 1});
    }
    return MW_OK;
}

mw_model *fake_model(void) {
    static mw_model model;
    if (model.session)
        return &model;
    mw_bytes text = {0};
    REQUIRE(mw_read_text(CORPUS "/import/llama", &text, NULL) == MW_OK);
    write_configs(text.at, text.count);
    free(text.at);
    const char *path = import_scratch(MW_VOCAB_ONLY);
    mw_engine engine = {sizeof engine, make_up_rows, .context = 48, .cache_bytes = 1 << 16};
    REQUIRE(
        path &&
        !mw_gguf_open(path, &(mw_model_options){.precision = MW_VOCAB_ONLY}, &model.gguf, NULL) &&
        !mw_session_new(model.gguf.vocab, &engine, &model.session, NULL));
    model.templates = mw_templates_new(&model.gguf);
    REQUIRE(model.templates);
#ifdef MW_WITH_XGRAMMAR
    model.xgrammar = mw_xgrammar_new(model.gguf.vocab);
    mw_session_set_compiler(model.session, mw_xgrammar_compile, model.xgrammar);
#endif
    return &model;
}
