/* Loads a model file, then recalls each probe twice: through the mailbox with its interrupt, and in
 * one batch through the DMAs. It prints every result, and knows none of the right ones. */
#include <generated/csr.h>
#include <generated/mem.h>
#include <irq.h>

#include "mem.h"    /* the bundle's driver */
#include "inputs.h" /* from run.py: model_file, PROBES, probes and MAX_HALF_STEPS */

static mem_bus bus;
static mem_result results[PROBES];
static volatile size_t received;

/* The DMAs need their buffers aligned to the streams' width, which is at most 64 bytes. */
static uint32_t frames[PROBES * MEM_RESULT_WORDS] __attribute__((aligned(64)));

/* GCC may call these two even in a program without a C library. */
void *memcpy(void *to, const void *from, size_t size)
{
    while (size--)
        ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    while (size--)
        ((volatile char *)to)[size] = (char)byte;
    return to;
}

static void print(const char *text)
{
    for (; *text; text++) {
        while (uart_txfull_read())
            ;
        uart_rxtx_write(*text);
    }
}

static void print_number(uint32_t number, uint32_t base)
{
    char text[12], *at = text + sizeof text;
    *--at = '\0';
    do
        *--at = "0123456789abcdef"[number % base];
    while (number /= base);
    *--at = ' ';
    print(at);
}

/* The character EOT tells the host that nothing more will come. */
_Noreturn static void stop(void)
{
    print("\4");
    for (;;)
        ;
}

static void require(int status, const char *call)
{
    if (status == MEM_OK)
        return;
    print("> ");
    print(call);
    print(" failed with error");
    print_number(-status, 10);
    print("\r\n");
    stop();
}

static uint32_t now(void)
{
    timer0_uptime_latch_write(1);
    return (uint32_t)timer0_uptime_cycles_read();
}

static void print_cycles(const char *what, uint32_t cycles)
{
    print(what);
    print_number(cycles, 10);
    print(" cycles\r\n");
}

static void print_results(const char *way)
{
    for (mem_result *result = results; result < results + PROBES; result++) {
        print(way);
        for (size_t at = 0; at < MEM_X_WORDS; at++)
            print_number(result->x[at], 16);
        for (size_t at = 0; at < MEM_Y_WORDS; at++)
            print_number(result->y[at], 16);
        print_number(result->converged, 10);
        print_number(result->half_steps, 10);
        print_number(result->cycles, 10);
        print("\r\n");
        memset(result, 0, sizeof *result);
    }
}

/* LiteX's crt0.S calls this for every interrupt. Taking the result lowers the core's. */
void isr(void)
{
    if (irq_pending() & 1 << MEMORY_INTERRUPT) {
        require(mem_receive(&bus, &results[received]), "mem_receive");
        received++;
    }
}

static void recall_through_the_mailbox(void)
{
    irq_setmask(1 << MEMORY_INTERRUPT);
    irq_setie(1);
    mem_enable_irq(&bus, 1);
    for (size_t index = 0; index < PROBES; index++) {
        require(mem_send(&bus, probes + index * MEM_X_WORDS, 0, MAX_HALF_STEPS), "mem_send");
        while (received == index)
            ; /* the CPU is free for other work */
    }
    mem_enable_irq(&bus, 0);
}

static int exchange_by_dma(void *context, const uint32_t *out, size_t out_words, uint32_t *in,
                           size_t in_words)
{
    (void)context;
    memory_writer_base_write((uintptr_t)in);
    memory_writer_length_write(4 * in_words);
    memory_writer_enable_write(1);
    memory_reader_base_write((uintptr_t)out);
    memory_reader_length_write(4 * out_words);
    memory_reader_enable_write(1);
    while (!memory_writer_done_read())
        ;
    memory_reader_enable_write(0);
    memory_writer_enable_write(0);
    /* Neither the cache nor the compiler has seen the DMA's writes. */
    flush_cpu_dcache();
    __asm__ volatile("" ::: "memory");
    return 0;
}

static void recall_in_a_batch(void)
{
    bus.exchange = exchange_by_dma;
    require(mem_recall_batch(&bus, probes, PROBES, 0, MAX_HALF_STEPS, 0, frames), "mem_recall_batch");
    for (size_t index = 0; index < PROBES; index++)
        require(mem_batch_result(frames, index, 0, &results[index]), "mem_batch_result");
}

int main(void)
{
    mem_file file;
    uint32_t start = now(), checksum = 0;
    bus = mem_mmio_bus((void *)MEMORY_BASE);

    require(mem_load_file(&bus, model_file, sizeof model_file, &file), "mem_load_file");
    print_cycles("# checking and loading the model took", now() - start);

    start = now();
    recall_through_the_mailbox();
    print_cycles("# a recall through the mailbox took", (now() - start) / PROBES);
    print_results("> mailbox");

    start = now();
    recall_in_a_batch();
    print_cycles("# a recall in the batch took", (now() - start) / PROBES);
    print_results("> batch");

    /* A memory corrects errors, so one wrong weight need not show in any result. It shows here. */
    require(mem_read_checksum(&bus, &checksum), "mem_read_checksum");
    print("> model");
    print_number(checksum, 16);
    print("\r\n");
    stop();
}
