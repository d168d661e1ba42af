/* Firmware for the bundle MEM: it uses only the generated driver, and prints what it gets. */
#include <stdio.h>
#include <string.h>

#include MODEL_HEADER
#include STRANGER_HEADER

#define JOIN_(first, second) first##_##second
#define JOIN(first, second) JOIN_(first, second)
#define MEM(name) JOIN(TOP, name)

uint32_t bus_read(void *context, uint32_t offset);
void bus_write(void *context, uint32_t offset, uint32_t value);
int bus_exchange(void *context, const uint32_t *probe, size_t probe_words, uint32_t *result,
                 size_t result_words);

static int cut_short(void *context, const uint32_t *probe, size_t probe_words, uint32_t *result,
                     size_t result_words)
{
    return bus_exchange(context, probe, probe_words - 1, result, result_words);
}

static uint32_t unknown[2];

static int recall(const MEM(bus) *bus, const uint32_t *probe, int from_y, MEM(result) *result)
{
#ifdef WITH_MASK
    return MEM(recall)(bus, probe, unknown, from_y, 64, result);
#elif defined(TWO_WAY)
    return MEM(recall)(bus, probe, from_y, 64, result);
#elif defined(STEP_LIMIT)
    (void)from_y;
    return MEM(recall)(bus, probe, 64, result);
#else
    (void)from_y;
    return MEM(recall)(bus, probe, result);
#endif
}

#ifdef TWO_WAY
#define STEPS from_y, 64,
#elif defined(STEP_LIMIT)
#define STEPS 64,
#else
#define STEPS
#endif
#define BATCH 20

/* How many results of a batch are those of single recalls, or the batch's error. */
static int batch(const MEM(bus) *bus, int from_y, int y_only)
{
    static uint32_t sent[BATCH * 4], frames[BATCH * JOIN(CAPITALS, RESULT_WORDS)];
    uint32_t probes[BATCH][2], *next = sent;
    MEM(result) one, other;
    int same = 0, status;
    for (uint32_t at = 0; at < 2 * BATCH; at++) {
        probes[at / 2][at % 2] = at * at * 2654435761u;
        if (from_y && at % 2)
            continue;
        *next++ = probes[at / 2][at % 2];
#ifdef WITH_MASK
        *next++ = unknown[at % 2];
#endif
    }
    if ((status = MEM(recall_batch)(bus, sent, BATCH, STEPS y_only, frames)))
        return status;
    for (size_t at = 0; at < BATCH; at++) {
        if (MEM(batch_result)(frames, at, y_only, &one) || recall(bus, probes[at], from_y, &other))
            break;
#ifdef TWO_WAY
        if (one.y_only != y_only || other.y_only || (!y_only && memcmp(one.x, other.x, sizeof one.x)))
            break;
#endif
        same += !memcmp(one.y, other.y, sizeof one.y) && one.cycles == other.cycles;
    }
    return same;
}

static void print_state(const uint32_t *state, size_t neurons)
{
    for (size_t at = 0; at < neurons; at++)
        printf("%d", MEM(get_neuron)(state, at));
    printf(" ");
}

/* Each probe is a layer's letter and then its bits, with ? for an unknown one. */
void firmware(void *context, int count, char **probes)
{
    MEM(bus) bus = {bus_read, bus_write, bus_exchange, context};
    uint32_t nothing[32] = {0}, probe[2] = {0};
    MEM(bus) no_core = {MEM(mmio_read), MEM(mmio_write), bus_exchange, nothing};
    MEM(weights) misfit = MEM(model);
    MEM(result) result;

    printf("no core %d\n", MEM(load)(&no_core, &MEM(model)));
    printf("empty %d\n", MEM(verify)(&bus, &MEM(model)));
    printf("load %d\n", MEM(load)(&bus, &MEM(model)));
    misfit.fingerprint = stranger_model.fingerprint;
    misfit.images[0].count = stranger_model.images[0].count;
    misfit.images[0].words = stranger_model.images[0].words;
    printf("misfit %d\n", MEM(load)(&bus, &misfit));
    printf("verify %d\n", MEM(verify)(&bus, &MEM(model)));
    bus.exchange = cut_short;
    printf("short %d\n", recall(&bus, probe, 0, &result));
    printf("short batch %d\n", batch(&bus, 0, 0));
    bus.exchange = bus_exchange;
    for (int number = 0; number < count; number++) {
        for (size_t at = 0; probes[number][at + 1]; at++) {
            MEM(set_neuron)(probe, at, probes[number][at + 1] == '1');
            MEM(set_neuron)(unknown, at, probes[number][at + 1] == '?');
        }
        printf("%d ", recall(&bus, probe, probes[number][0] == 'y', &result));
#ifdef TWO_WAY
        print_state(result.x, JOIN(CAPITALS, N));
#endif
        print_state(result.y, JOIN(CAPITALS, P));
        printf("%d %u %u\n", result.converged, (unsigned)result.half_steps, (unsigned)result.cycles);
    }
    printf("batches %d %d\n", batch(&bus, 0, 0), batch(&bus, 0, 1));
#ifdef TWO_WAY
    printf("from y %d\n", batch(&bus, 1, 0));
#endif
#ifdef PROTECTED
    {
        /* The first tile, which has two words, with a wrong check bit. */
        MEM(errors) errors;
        uint32_t passes;
        MEM(scrub)(&bus, 0);
        bus_write(context, JOIN(CAPITALS, CHECK_FLIPS), 1);
        bus_write(context, JOIN(CAPITALS, CURSOR), 0);
        for (size_t at = 0; at < 2; at++)
            bus_write(context, JOIN(CAPITALS, DATA), MEM(model).images[0].words[at]);
        bus_write(context, JOIN(CAPITALS, CHECK_FLIPS), 0);
        recall(&bus, probe, 0, &result);
        MEM(read_errors)(&bus, &errors);
        printf("flags %d %d, counts %u %u %u\n", result.corrected, result.detected,
               (unsigned)errors.corrected, (unsigned)errors.detected, (unsigned)errors.repaired);
        MEM(scrub)(&bus, 1);
        passes = errors.passes;
        for (int polls = 0; polls < 10000 && errors.passes < passes + 2; polls++)
            MEM(read_errors)(&bus, &errors);
        printf("repaired %u\n", (unsigned)errors.repaired);
    }
#endif
}
