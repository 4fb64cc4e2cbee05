#include "engine/xgrammar/background.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

struct mw_background::task {
    std::packaged_task<void()> work;
    std::atomic<id_t> thread{0};
};

namespace {

constexpr size_t STACK_BYTES = 8 << 20; /* XGrammar recurses as deep as a grammar is */
constexpr std::chrono::milliseconds FIRST_WAIT{10}, LATER_WAIT{1};
constexpr int NICER = 10;

void *run(void *handed) {
    std::unique_ptr<std::shared_ptr<mw_background::task>> own(
        static_cast<std::shared_ptr<mw_background::task> *>(handed));
#ifdef __linux__ /* where a priority is one thread's own */
    (*own)->thread = id_t(syscall(SYS_gettid));
#endif
    (*own)->work();
    return nullptr;
}

} // namespace

mw_background::mw_background(std::function<void()> work) : own(std::make_shared<task>()) {
    own->work = std::packaged_task<void()>(std::move(work));
    result = own->work.get_future().share();
    auto *handed = new std::shared_ptr<task>(own);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int failure = pthread_create(&thread, &attributes, run, handed);
    pthread_attr_destroy(&attributes);
    if (failure) {
        delete handed;
        throw std::bad_alloc();
    }
}

/* Slow work gives way to the model's threads, which all stand still when one of them does. */
bool mw_background::has_ended() {
    if (result.wait_for(is_slow ? LATER_WAIT : FIRST_WAIT) == std::future_status::ready) {
        result.get();
        return true;
    }
    if (!is_slow && own->thread) {
        setpriority(PRIO_PROCESS, own->thread, getpriority(PRIO_PROCESS, 0) + NICER);
        is_slow = true;
    }
    return false;
}
