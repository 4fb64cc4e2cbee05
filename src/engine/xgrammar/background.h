/* Work on a thread of its own. One call to XGrammar can take minutes and cannot be interrupted, so
 * whoever waits for it must be free to leave. */
#ifndef MW_BACKGROUND_H
#define MW_BACKGROUND_H

#include <atomic>
#include <functional>
#include <future>
#include <memory>

class mw_background {
  public:
    /* The work must own all that it uses. It throws if no thread can be started. */
    explicit mw_background(std::function<void()> work);
    /* Waits for some milliseconds. Once it has ended, this throws what the work threw. */
    bool has_ended();

    struct task;

  private:
    std::shared_ptr<task> own;
    std::shared_future<void> result;
    bool is_slow = false;
};

#endif
