/* Usage: program MODEL.gguf
 * A program of release 0.4.0, built with that release's headers. It uses what that release added.
 * Each struct that it fills ends where memory does, so a library that reads past the size that it
 * was given crashes. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "midword/midword.h"

static mw_error error;

static void check(mw_status status) {
    if (status == MW_OK)
        return;
    puts(error.message);
    exit(1);
}

static void *at_page_end(const void *value, size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0)
        abort();
    return memcpy(pages + page - size, value, size);
}
#define FENCED(value) at_page_end(&(value), sizeof(value))

static void ask(mw_model *model, mw_project *project, const char *what, const char *filename) {
    mw_request request = mw_request_for(MW_INLINE, "x = zebr");
    request.project = project;
    request.filename = (mw_text){filename, strlen(filename)};
    request.language = (mw_text){"python", 6};
    mw_job *job;
    check(mw_run(mw_model_session(model), FENCED(request), &job, &error));
    printf("%s: '%s', notes %u\n", what, mw_job_result(job)->text, mw_job_result(job)->notes);
    mw_job_free(job);
}

static void use_a_project(mw_model *model) {
    char folder[] = "/tmp/midword-XXXXXX", path[64];
    mw_project *project;
    check(mw_project_new(mw_model_vocab(model), &project, &error));
    check(mw_project_set_file(project, "zoo.py", "zebra_count\n", 12, &error));
    ask(model, project, "a name", "main.py");
    ask(model, project, "in its own file", "zoo.py");
    ask(model, project, "in a file of secrets", ".env");
    mw_project_remove_file(project, "zoo.py");
    ask(model, project, "removed", "main.py");
    snprintf(path, sizeof path, "%s/road.py", mkdtemp(folder));
    FILE *file = fopen(path, "w");
    if (!file || fputs("zebra_crossing\n", file) < 0 || fclose(file) != 0)
        abort();
    check(mw_project_read_folder(project, folder, "*.log", &error));
    ask(model, project, "from a folder", "main.py");
    mw_project_free(project);
    remove(path);
    remove(folder);
}

static void use_names(mw_model *model) {
    const mw_text names[] = {{"quokka_count", 12}, {"yak", 3}};
    mw_settings *settings = mw_settings_new();
    check(mw_settings_set_rule(settings, "cache_salt", "mine", 4, &error));
    mw_request request = mw_request_for(MW_INLINE, "x = quokk");
    request.settings = settings;
    request.names = names;
    request.name_count = 2;
    mw_job *job;
    check(mw_run(mw_model_session(model), FENCED(request), &job, &error));
    printf("a valid name: '%s'\n", mw_job_result(job)->text);
    mw_job_free(job);
    mw_settings_free(settings);
}

static void reply_to(mw_model *model, const char *chat) {
    mw_settings *settings = mw_settings_new();
    check(mw_settings_set_rule(settings, "regex", "the end", 7, &error));
    mw_chat_reply *reply;
    check(mw_model_chat_reply(model, chat, settings, &reply, &error));
    printf("a reply: '%s', %zu calls, finish %d\n", reply->content.bytes, reply->call_count,
           reply->finish);
    mw_free(reply);
    mw_settings_free(settings);
}

int main(int count, char **words) {
    mw_model *model;
    mw_model_options options = {sizeof options, .threads = 1, .kernels = "ggml",
                                .chat_template = "{{ messages[0].content }}"};
    if (count != 2)
        return 2;
    check(mw_model_open(words[1], FENCED(options), &model, &error));
    puts(mw_model_kernels(model));
    reply_to(model, "{\"messages\": [{\"role\": \"user\", \"content\": \"the\"}]}");
    use_names(model);
    use_a_project(model);
    mw_model_free(model);
    return 0;
}
