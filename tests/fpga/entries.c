/* Firmware for a best-match core called `mem`: it obeys commands, and prints a line for each. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mem_model.h"
#ifdef MEM_LABEL_INDICES
#include "mem_labels.h"
#endif

uint32_t bus_read(void *context, uint32_t offset);
void bus_write(void *context, uint32_t offset, uint32_t value);
int bus_exchange(void *context, const uint32_t *probe, size_t probe_words, uint32_t *result,
                 size_t result_words);

static unsigned data_writes;

static void counted_write(void *context, uint32_t offset, uint32_t value)
{
    data_writes += offset == MEM_DATA;
    bus_write(context, offset, value);
}

/* The padding is left set, since the driver must not store it. */
static const uint32_t *state(uint32_t *words, size_t count, const char *bits)
{
    memset(words, 0xFF, count * sizeof *words);
    for (size_t at = 0; bits[at]; at++)
        mem_set_neuron(words, at, bits[at] == '1');
    return words;
}

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

#ifdef MEM_LABEL_INDICES
#define ANSWER(text) number(text)
#else
static uint32_t y[MEM_Y_WORDS];
#define ANSWER(text) state(y, MEM_Y_WORDS, text)
#endif

static void recall(const mem_bus *bus, const uint32_t *probe)
{
    mem_result result;
    if (mem_recall(bus, probe, &result) != MEM_OK)
        abort();
    printf("%ld %lld %d ", (long)result.match, (long long)result.score, result.accepted);
#ifdef MEM_LABEL_INDICES
    printf("%u %s", (unsigned)result.y[0], mem_result_label(&result) ? mem_result_label(&result) : "-");
#else
    for (size_t at = 0; at < MEM_P; at++)
        printf("%d", mem_get_neuron(result.y, at));
#endif
#ifdef MEM_CHECKS
    printf(" %d %d", result.corrected, result.detected);
#endif
    printf("\n");
}

void firmware(void *context, int count, char **words)
{
    mem_bus bus = {bus_read, counted_write, bus_exchange, context};
    uint32_t x[MEM_X_WORDS], slot = 0;
    for (char **end = words + count; words < end; words += 4) {
        const char *command = words[0], *first = words[1], *bits = words[2], *answer = words[3];
        int status = 0;
        state(x, MEM_X_WORDS, bits);
        data_writes = 0;
        if (!strcmp(command, "recall")) {
            recall(&bus, x);
            continue;
        }
        if (!strcmp(command, "load"))
            status = mem_load(&bus, &mem_model);
        else if (!strcmp(command, "add"))
            status = mem_add(&bus, &mem_model, x, ANSWER(answer), &slot);
        else if (!strcmp(command, "replace"))
            status = mem_replace(&bus, &mem_model, slot = number(first), x, ANSWER(answer));
        else if (!strcmp(command, "remove"))
            status = mem_remove(&bus, slot = number(first));
        else if (!strcmp(command, "least"))
            mem_set_min_score(&bus, strtoll(first, NULL, 10));
        else
            bus_write(context, number(first), number(answer));
        printf("%d %u %u\n", status, (unsigned)slot, data_writes);
    }
}
