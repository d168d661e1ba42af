/* Judges results that the golden model gave, and prints each score, verdict and label.
 * A case is a direction, a probe, its mask and a result frame, as hexadecimal words. */
#include <inttypes.h>
#include <stdio.h>

#include "mem_model.h"
#ifdef LABELS
#include "mem_labels.h"
#endif

static int read_words(uint32_t *words, size_t count)
{
    while (count && scanf("%" SCNx32, words++) == 1)
        count--;
    return !count;
}

static int play_frame(void *context, const uint32_t *probe, size_t probe_words, uint32_t *result,
                      size_t result_words)
{
    (void)context, (void)probe, (void)probe_words;
    return !read_words(result, result_words);
}

int main(void)
{
    uint32_t from_y, registers[64], probe[MEM_X_WORDS + MEM_Y_WORDS], mask[MEM_X_WORDS + MEM_Y_WORDS];
    mem_bus bus = {mem_mmio_read, mem_mmio_write, play_frame, registers};
    mem_stored stored = mem_patterns;
    mem_result result;
#ifdef MIN_SCORE
    stored.min_score = MIN_SCORE;
#endif
    while (read_words(&from_y, 1)) {
        size_t words = from_y ? MEM_Y_WORDS : MEM_X_WORDS;
        uint32_t unknown = 0;
        if (!read_words(probe, words) || !read_words(mask, words))
            return 1;
        for (size_t at = 0; at < words; at++)
            unknown |= mask[at];
        if (mem_query(&bus, &stored, probe, DIRECTION LIMIT &result) != MEM_OK)
            return 1;
        if (unknown)
            mem_judge(&stored, probe, mask, DIRECTION &result);
        printf("%" PRId32 " %d", result.score, result.accepted);
#ifdef LABELS
        printf(" %s", mem_result_label(&result) ? mem_result_label(&result) : "None");
#endif
        printf("\n");
    }
    return 0;
}
