#include "engine/xgrammar/compiler.h"

#include <cstdio>
#include <mutex>
#include <optional>

#include <xgrammar/matcher.h>

struct mw_xgrammar {
    const mw_vocab *vocab;
    std::once_flag once;
    std::optional<xgrammar::GrammarCompiler> compiler;
};

namespace {

constexpr int64_t CACHE_BYTES = 256 << 20;

struct state {
    xgrammar::GrammarMatcher matcher;
    int64_t words; /* of a mask */
};

/* No exception may reach C. */
template <typename Work, typename Result> Result or_else(Work work, Result failed) {
    try {
        return work();
    } catch (...) {
        return failed;
    }
}

xgrammar::GrammarMatcher &matcher_of(void *own) {
    return static_cast<state *>(own)->matcher;
}

void *start(void *user) {
    const auto &grammar = *static_cast<xgrammar::CompiledGrammar *>(user);
    int64_t words = xgrammar::GetBitmaskSize(grammar.GetTokenizerInfo().GetVocabSize());
    return or_else(
        [&] {
            return new state{xgrammar::GrammarMatcher(grammar), words};
        },
        static_cast<state *>(nullptr));
}

bool step(void *own, unsigned char byte) {
    return or_else([&] { return matcher_of(own).AcceptString(std::string(1, char(byte))); }, false);
}

void back(void *own, size_t count) {
    or_else([&] { return matcher_of(own).Rollback(int(count)), true; }, false);
}

bool may_end(void *own) {
    return matcher_of(own).IsCompleted();
}

bool mask(void *own, uint32_t *bits) {
    DLTensor tensor{};
    tensor.data = bits;
    tensor.device = {kDLCPU, 0};
    tensor.ndim = 1;
    tensor.dtype = xgrammar::GetBitmaskDLType();
    tensor.shape = &static_cast<state *>(own)->words;
    return or_else([&] { return matcher_of(own).FillNextTokenBitmask(&tensor), true; }, false);
}

size_t forced(void *own, char *bytes, size_t room) {
    return or_else([&] { return matcher_of(own).FindJumpForwardString().copy(bytes, room); },
                   size_t(0));
}

void release(void *own) {
    delete static_cast<state *>(own);
}

void close(void *user) {
    delete static_cast<xgrammar::CompiledGrammar *>(user);
}

void make_compiler(mw_xgrammar &x) {
    std::vector<std::string> pieces(mw_vocab_size(x.vocab));
    for (size_t id = 0; id < pieces.size(); id++) {
        mw_piece piece = mw_vocab_piece(x.vocab, mw_token(id));
        if (piece.kind == MW_TOKEN_TEXT)
            pieces[id].assign(piece.bytes, piece.length);
    }
    /* The core says what ends a text, so XGrammar is told of no stop token. */
    xgrammar::TokenizerInfo tokens(pieces, xgrammar::VocabType::RAW, int(pieces.size()),
                                   std::vector<int32_t>());
    /* Masks are made as they are first needed: compiling them all can take seconds. */
    x.compiler.emplace(tokens, 1, true, CACHE_BYTES, true);
}

} // namespace

mw_xgrammar *mw_xgrammar_new(const mw_vocab *vocab) {
    return new (std::nothrow) mw_xgrammar{vocab, {}, {}};
}

void mw_xgrammar_free(mw_xgrammar *xgrammar) {
    delete xgrammar;
}

mw_status mw_xgrammar_compile(void *xgrammar, const char *gbnf, size_t length,
                              mw_recognizer *recognizer, mw_error *error) {
    auto &x = *static_cast<mw_xgrammar *>(xgrammar);
    try {
        std::call_once(x.once, make_compiler, x);
        auto *grammar =
            new xgrammar::CompiledGrammar(x.compiler->CompileGrammar(std::string(gbnf, length)));
        *recognizer = {
            sizeof *recognizer, grammar, start, step, back, may_end, release, mask, forced, close};
        return MW_OK;
    } catch (const std::bad_alloc &) {
        *error = {MW_ERROR_MEMORY, "out of memory"};
    } catch (const std::exception &failure) {
        error->status = MW_ERROR_ARGUMENT;
        std::snprintf(error->message, sizeof error->message, "%s", failure.what());
    }
    return error->status;
}
