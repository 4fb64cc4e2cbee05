#include "engine/xgrammar/compiler.h"

#include <algorithm>
#include <cstdio>
#include <list>
#include <mutex>
#include <optional>

#include <xgrammar/matcher.h>

#include "engine/xgrammar/background.h"

struct mw_xgrammar {
    const mw_vocab *vocab;
    std::mutex lock; /* for what follows */
    std::optional<xgrammar::TokenizerInfo> tokens;
    /* A compiler keeps the masks of its rules, so each scope has its own. The newest comes first.
     */
    std::list<std::pair<std::string, xgrammar::GrammarCompiler>> compilers;
};

namespace {

constexpr int64_t CACHE_BYTES = 128 << 20;
constexpr size_t MOST_COMPILERS = 8;

/* The first state that is waited for compiles it, and the others start after that. */
struct grammar {
    xgrammar::GrammarCompiler compiler;
    std::string text;
    std::optional<xgrammar::CompiledGrammar> compiled;
};

/* It outlives a state that is released while its mask is being made. */
struct position {
    std::shared_ptr<grammar> rules;
    std::optional<xgrammar::GrammarMatcher> matcher;
    std::vector<uint32_t> mask;
};

struct state {
    std::shared_ptr<position> at;
    std::optional<mw_background> masking; /* which alone may use `at` */
    bool has_mask = false, may_end = false;
};

/* No exception may reach C. */
template <typename Work, typename Result> Result or_else(Work work, Result failed) {
    try {
        return work();
    } catch (...) {
        return failed;
    }
}

template <typename Work> mw_status or_error(Work work, mw_error *error) {
    try {
        return work();
    } catch (const std::bad_alloc &) {
        *error = {MW_ERROR_MEMORY, "out of memory"};
    } catch (const std::exception &failure) {
        error->status = MW_ERROR_ARGUMENT;
        std::snprintf(error->message, sizeof error->message, "%s", failure.what());
    }
    return error->status;
}

/* ---- Masks ---- */

void make_mask(position &at) {
    grammar &rules = *at.rules;
    if (!rules.compiled)
        rules.compiled = rules.compiler.CompileGrammar(rules.text);
    if (!at.matcher)
        at.matcher.emplace(*rules.compiled);
    int64_t words = xgrammar::GetBitmaskSize(rules.compiled->GetTokenizerInfo().GetVocabSize());
    at.mask.resize(size_t(words));
    DLTensor tensor{};
    tensor.data = at.mask.data();
    tensor.device = {kDLCPU, 0};
    tensor.ndim = 1;
    tensor.dtype = xgrammar::GetBitmaskDLType();
    tensor.shape = &words;
    at.matcher->FillNextTokenBitmask(&tensor);
}

mw_status wait_for_mask(state &s) {
    if (!s.has_mask && !s.masking) {
        s.may_end = s.at->matcher && s.at->matcher->IsCompleted();
        s.masking.emplace([at = s.at] { make_mask(*at); });
    }
    if (s.masking && !s.masking->has_ended())
        return MW_RUNNING;
    s.masking.reset();
    s.has_mask = true;
    return MW_OK;
}

mw_status wait(void *own, mw_error *error) {
    return or_error([&] { return wait_for_mask(*static_cast<state *>(own)); }, error);
}

bool mask(void *own, uint32_t *bits) {
    auto &s = *static_cast<state *>(own);
    if (s.masking || (!s.has_mask && !or_else([&] { return make_mask(*s.at), true; }, false)))
        return false;
    std::copy(s.at->mask.begin(), s.at->mask.end(), bits);
    return true;
}

/* ---- Steps ---- */

void *start(void *user) {
    const auto &rules = *static_cast<std::shared_ptr<grammar> *>(user);
    return or_else(
        [&] {
            auto at = std::make_shared<position>(position{rules, {}, {}});
            if (rules->compiled)
                at->matcher.emplace(*rules->compiled);
            return new state{at, {}};
        },
        static_cast<state *>(nullptr));
}

/* It throws if the state is not ready. */
xgrammar::GrammarMatcher &matcher_to_move(void *own) {
    auto &s = *static_cast<state *>(own);
    if (s.masking)
        throw std::logic_error("a mask is being made");
    s.has_mask = false;
    return s.at->matcher.value();
}

bool step(void *own, unsigned char byte) {
    return or_else([&] { return matcher_to_move(own).AcceptString(std::string(1, char(byte))); },
                   false);
}

void back(void *own, size_t count) {
    static_cast<state *>(own)->may_end = false;
    or_else([&] { return matcher_to_move(own).Rollback(int(count)), true; }, false);
}

size_t forced(void *own, char *bytes, size_t room) {
    return or_else([&] { return matcher_to_move(own).FindJumpForwardString().copy(bytes, room); },
                   size_t(0));
}

bool may_end(void *own) {
    const auto &s = *static_cast<state *>(own);
    return s.masking ? s.may_end : s.at->matcher && s.at->matcher->IsCompleted();
}

void release(void *own) {
    delete static_cast<state *>(own);
}

void close(void *user) {
    delete static_cast<std::shared_ptr<grammar> *>(user);
}

/* ---- Compilers ---- */

xgrammar::TokenizerInfo describe_tokens(const mw_vocab *vocab) {
    std::vector<std::string> pieces(mw_vocab_size(vocab));
    for (size_t id = 0; id < pieces.size(); id++) {
        mw_piece piece = mw_vocab_piece(vocab, mw_token(id));
        if (piece.kind == MW_TOKEN_TEXT)
            pieces[id].assign(piece.bytes, piece.length);
    }
    /* The core says what ends a text, so XGrammar is told of no stop token. */
    return {pieces, xgrammar::VocabType::RAW, int(pieces.size()), std::vector<int32_t>()};
}

xgrammar::GrammarCompiler compiler_for(mw_xgrammar &x, const std::string &gbnf) {
    std::string scope = gbnf[0] == '#' ? gbnf.substr(0, gbnf.find('\n')) : "";
    std::lock_guard<std::mutex> held(x.lock);
    if (!x.tokens)
        x.tokens = describe_tokens(x.vocab);
    auto known = std::find_if(x.compilers.begin(), x.compilers.end(),
                              [&](const auto &each) { return each.first == scope; });
    if (known != x.compilers.end())
        x.compilers.splice(x.compilers.begin(), x.compilers, known);
    else /* Masks are made as they are first needed: compiling them all can take seconds. */
        x.compilers.emplace_front(scope,
                                  xgrammar::GrammarCompiler(*x.tokens, 1, true, CACHE_BYTES, true));
    if (x.compilers.size() > MOST_COMPILERS)
        x.compilers.pop_back();
    return x.compilers.front().second;
}

} // namespace

mw_xgrammar *mw_xgrammar_new(const mw_vocab *vocab) {
    return new (std::nothrow) mw_xgrammar{vocab, {}, {}, {}};
}

void mw_xgrammar_free(mw_xgrammar *xgrammar) {
    delete xgrammar;
}

mw_status mw_xgrammar_compile(void *xgrammar, const char *gbnf, size_t length,
                              mw_recognizer *recognizer, mw_error *error) {
    auto &x = *static_cast<mw_xgrammar *>(xgrammar);
    return or_error(
        [&] {
            std::string text(gbnf, length);
            auto *rules =
                new auto(std::make_shared<grammar>(grammar{compiler_for(x, text), text, {}}));
            *recognizer = {sizeof *recognizer,
                           rules,
                           start,
                           step,
                           back,
                           may_end,
                           release,
                           mask,
                           forced,
                           close,
                           wait};
            return MW_OK;
        },
        error);
}
