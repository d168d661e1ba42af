/* Firmware for a BAM with a mailbox. It prints the result for each probe, by each way to the core. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "mem_model.h"

uint32_t bus_read(void *context, uint32_t offset);
void bus_write(void *context, uint32_t offset, uint32_t value);
int bus_exchange(void *context, const uint32_t *probe, size_t probe_words, uint32_t *result,
                 size_t result_words);
int core_irq(void *context);

static int writes_left;

/* It loses one write to DATA, or to PROBE. */
static void lossy_write(void *context, uint32_t offset, uint32_t value)
{
    if ((offset != MEM_DATA && offset != MEM_PROBE) || writes_left--)
        bus_write(context, offset, value);
}

static void noisy_write(void *context, uint32_t offset, uint32_t value)
{
    bus_write(context, offset, value ^ (offset == MEM_DATA && !writes_left--));
}

static void print(int status, const mem_result *result)
{
    assert(status == MEM_OK);
    for (size_t at = 0; at < MEM_P; at++)
        printf("%d", mem_get_neuron(result->y, at));
    printf(" %u\n", (unsigned)result->half_steps);
}

/* The arguments are the file of another model, and then probes. */
void firmware(void *context, int count, char **arguments)
{
    static uint32_t bytes[1024];
    const mem_bus bus = {bus_read, bus_write, NULL, context};
    const mem_bus streams = {bus_read, bus_write, bus_exchange, context};
    const mem_bus lossy = {bus_read, lossy_write, NULL, context}, noisy = {bus_read, noisy_write, NULL, context};
    FILE *source = fopen(arguments[0], "rb");
    size_t size = fread(bytes, 1, sizeof bytes, source);
    uint32_t probe[MEM_X_WORDS] = {0}, sum, two[2 * MEM_X_WORDS] = {0}, frames[2 * MEM_RESULT_WORDS];
    mem_result result;
    mem_file file;
    fclose(source);

    assert(mem_recall(&bus, probe, 0, 64, &result) == MEM_NO_MODEL && !result.converged);
    assert(mem_recall(&streams, probe, 0, 64, &result) == MEM_NO_MODEL);
    assert(mem_check_model(&bus, &mem_model) == MEM_NO_MODEL);
    assert(mem_load(&bus, &mem_model) == MEM_OK);
    assert(mem_read_checksum(&bus, &sum) == MEM_OK && sum == MEM_MODEL_CHECKSUM);
    assert(mem_load_file(&bus, bytes, size - 1, &file) == MEM_BAD_FILE);
    assert(mem_check_model(&bus, &mem_model) == MEM_OK);
    writes_left = 5;
    assert(mem_load_file(&lossy, bytes, size, &file) == MEM_NO_MODEL);
    writes_left = 4;
    assert(mem_load_file(&noisy, bytes, size, &file) == MEM_DIFFERS);
    assert(mem_recall(&bus, probe, 0, 64, &result) == MEM_NO_MODEL);
    assert(mem_load_file(&bus, bytes, size, &file) == MEM_OK);
    assert(mem_check_model(&bus, &mem_model) == MEM_DIFFERS);

    /* A probe that lost a word, half a probe from before a restart, and a result that is too long. */
    writes_left = 0;
    assert(mem_recall(&lossy, probe, 0, 64, &result) == MEM_BAD_FRAME);
    mem_put(&bus, MEM_CLAIM, 1);
    mem_put(&bus, MEM_PROBE, 0);
    assert(mem_recall(&bus, probe, 0, 64, &result) == MEM_BUSY && mem_discard(&bus) == MEM_OK);
    assert(mem_exchange(&bus, probe, MEM_X_WORDS, frames, 2) == MEM_NO_RESULT);
    assert(mem_recall_batch(&bus, two, 2, 0, 64, 0, frames) == MEM_OK);
    assert(!memcmp(frames, frames + MEM_RESULT_WORDS, sizeof frames / 2) && frames[MEM_RESULT_WORDS - 1]);

    /* Y alone is enough to score a probe of x, but not one of y. */
    for (int from_y = 0; from_y < 2; from_y++) {
        const uint32_t *stored = from_y ? file.stored.answers : file.stored.patterns;
        int32_t size = from_y ? MEM_P : MEM_N;
        assert(mem_query(&bus, &file.stored, stored, from_y, 64, &result) == MEM_OK && result.score == size);
        assert(mem_recall_batch(&bus, stored, 1, from_y, 64, 1, frames) == MEM_OK);
        assert(mem_batch_result(frames, 0, 1, &result) == MEM_OK);
        mem_judge(&file.stored, stored, NULL, from_y, &result);
        assert(result.score == (from_y ? -size : size));
    }

    mem_enable_irq(&bus, 1);
    for (int number = 1; number < count; number++) {
        for (size_t at = 0; at < MEM_N; at++)
            mem_set_neuron(probe, at, arguments[number][at] == '1');
        print(mem_query(&bus, &file.stored, probe, 0, 64, &result), &result);
        assert(mem_receive(&bus, &result) == MEM_PENDING);
        assert(mem_send(&bus, probe, 0, 64) == MEM_OK && !core_irq(context));
        while (!core_irq(context))
            ;
        assert(mem_send(&bus, probe, 0, 64) == MEM_BUSY);
        memset(&result, 0, sizeof result);
        print(mem_receive(&bus, &result), &result);
        assert(!core_irq(context));
        print(mem_recall(&streams, probe, 0, 64, &result), &result);
    }
}
