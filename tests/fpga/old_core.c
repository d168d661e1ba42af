/* Firmware with this release's driver, for a Hopfield core that release 0.1 exported. */
#include <assert.h>
#include <stdio.h>

#include "mem_model.h"

uint32_t bus_read(void *context, uint32_t offset);
void bus_write(void *context, uint32_t offset, uint32_t value);
int bus_exchange(void *context, const uint32_t *probe, size_t probe_words, uint32_t *result,
                 size_t result_words);

void firmware(void *context, int count, char **arguments)
{
    static uint32_t bytes[1024];
    mem_bus bus = {bus_read, bus_write, NULL, context};
    FILE *source = fopen("mem_model.bin", "rb");
    size_t size = fread(bytes, 1, sizeof bytes, source);
    uint32_t probe[MEM_X_WORDS] = {0}, sum;
    mem_result result;
    fclose(source);
    assert(count == 1);
    assert(mem_check_model(&bus, &mem_model) == MEM_DIFFERS);
    assert(mem_load_file(&bus, bytes, size, NULL) == MEM_OK);
    assert(mem_read_checksum(&bus, &sum) == MEM_UNSUPPORTED);
    assert(mem_recall(&bus, probe, 64, &result) == MEM_UNSUPPORTED);
    bus.exchange = bus_exchange;
    assert(mem_recall_batch(&bus, probe, 1, 64, 0, bytes) == MEM_UNSUPPORTED);
    for (size_t at = 0; at < MEM_N; at++)
        mem_set_neuron(probe, at, arguments[0][at] == '1');
    assert(mem_recall(&bus, probe, 64, &result) == MEM_OK);
    for (size_t at = 0; at < MEM_P; at++)
        printf("%d", mem_get_neuron(result.y, at));
}
