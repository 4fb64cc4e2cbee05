#include "text/blanking.h"

bool mw_blank_secrets(mw_text file, size_t begin, size_t end, mw_bytes *shared) {
    const size_t around = 2 * (size_t)MW_SECRET_REACH;
    size_t first = begin - MW_MIN(begin, around), length = end - begin;
    if (!MW_RESERVE(shared, shared->count + length + 1))
        return false;
    if (!length)
        return true;
    mw_blanking b = {mw_part(file, first, MW_MIN(end + around, file.length)), begin - first,
                     end - first, shared->at + shared->count};
    memcpy(b.shared, file.bytes + begin, length);
    shared->count += length;
    mw_blank_by_shape(&b);
    mw_blank_by_name(&b);
    return true;
}

bool mw_omit_secrets(mw_text file, size_t begin, size_t end, mw_bytes *shared) {
    size_t kept = shared->count;
    if (!mw_blank_secrets(file, begin, end, shared))
        return false;
    for (size_t at = kept; at < shared->count; at++)
        if (shared->at[at] != MW_BLANKED)
            shared->at[kept++] = shared->at[at];
    shared->count = kept;
    return true;
}
