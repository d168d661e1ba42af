/* Opens the bundle's file, and then every spoilt version of it, each in a buffer of its own size. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As lwIP has them. */
#define read(socket, bytes, size) lwip_read(socket, bytes, size)
#define write(socket, bytes, size) lwip_write(socket, bytes, size)
#include "mem_labels.h"
#include "mem_model.h"

static uint32_t good[4096];
static volatile size_t seen;

/* Follows every pointer as far as the driver can. */
static void use(const mem_file *file)
{
    mem_result result = {0};
    seen += mem_checksum(&file->weights);
    for (uint32_t row = 0; row < file->label_count; row++)
        seen += strlen(file->label_text + file->label_starts[row]);
#ifndef MEM_SLOTS
    for (uint32_t row = 0; row < file->stored.count; row++) {
        memcpy(result.y, file->stored.answers + row * MEM_Y_WORDS, sizeof result.y);
        mem_judge(&file->stored, good, NULL, 0, &result);
        mem_judge(&file->stored, good, NULL, 1, &result);
    }
#endif
    result.converged = result.accepted = 1;
    seen += mem_file_label(file, &result) != NULL;
}

/* With `sealed`, the length and the CRC are made right, as a hostile sender would. */
static int opened(size_t size, size_t at, uint32_t value, int sealed)
{
    /* Any access to this bus is a crash. */
    static const mem_bus untouchable = {NULL, NULL, NULL, NULL};
    static uint32_t words[4096];
    void *bytes = malloc(size + !size);
    mem_file file, before;
    int status;
    memcpy(words, good, sizeof good);
    if (sealed)
        words[2] = (uint32_t)size;
    words[at] = value;
    if (sealed && size >= 4)
        words[size / 4 - 1] = mem_crc32(words, size / 4 - 1);
    memcpy(bytes, words, size);
    memset(&file, 0x55, sizeof file);
    memcpy(&before, &file, sizeof file);
    if ((status = mem_open_file(bytes, size, &file)) == MEM_OK)
        use(&file);
    else
        assert(mem_load_file(&untouchable, bytes, size, &file) == status && !memcmp(&file, &before, sizeof file));
    free(bytes);
    return status;
}

static void compare_with_the_headers(const mem_file *file)
{
    mem_result result = {0};
    result.converged = result.accepted = 1;
    assert(mem_checksum(&file->weights) == MEM_MODEL_CHECKSUM && mem_checksum(&mem_model) == MEM_MODEL_CHECKSUM);
    assert(file->weights.fingerprint == mem_model.fingerprint && file->label_count == MEM_LABEL_COUNT);
    for (uint32_t row = 0; row < MEM_LABEL_COUNT; row++) {
#ifdef MEM_SLOTS
        result.y[0] = row;
#else
        memcpy(result.y, mem_label_codes + row * MEM_Y_WORDS, sizeof result.y);
#endif
        assert(!strcmp(mem_file_label(file, &result), mem_labels[row].text));
    }
    result.accepted = 0;
    assert(!mem_file_label(file, &result));
#ifdef MEM_SLOTS
    assert(file->weights.min_score == mem_model.min_score && file->weights.own_score == mem_model.own_score);
    assert(!memcmp(file->weights.pattern_codes, mem_model.pattern_codes, sizeof mem_model.pattern_codes));
    assert(!memcmp(file->weights.pattern_sizes, mem_model.pattern_sizes, sizeof mem_model.pattern_sizes));
#else
    assert(!memcmp(&file->stored, &mem_patterns, offsetof(mem_stored, count) + 4));
    assert(!memcmp(file->stored.answers, mem_stored_answers, sizeof mem_stored_answers));
    assert(!memcmp(file->stored.firsts, mem_stored_firsts, sizeof mem_stored_firsts));
    assert(!memcmp(file->stored.patterns, mem_stored_patterns, sizeof mem_stored_patterns));
#endif
}

int main(void)
{
    FILE *source = fopen("mem_model.bin", "rb");
    size_t size = fread(good, 1, sizeof good, source), refused = 0;
    mem_file file;
    fclose(source);
    assert(mem_open_file(good, sizeof good, &file) == MEM_OK);
    compare_with_the_headers(&file);
    assert(mem_open_file(NULL, size, &file) == MEM_BAD_FILE);
    assert(mem_open_file((char *)good + 1, size, &file) == MEM_BAD_FILE);
    assert(opened(size, 0, good[0], 1) == MEM_OK);
    assert(opened(size, 1, good[1] + 1, 1) == MEM_BAD_FILE);
    assert(opened(size, 3, good[3] + 1, 1) == MEM_WRONG_MODEL);
    assert(opened(size + 4, 0, good[0], 1) == MEM_BAD_FILE);
    for (size_t cut = 0; cut < size; cut++)
        assert(opened(cut, 0, good[0], 0) == MEM_BAD_FILE && opened(cut, 0, good[0], 1) == MEM_BAD_FILE);
    for (size_t at = 0; at < size / 4; at++)
        for (uint32_t bit = 1; bit; bit <<= 1) {
            assert(opened(size, at, good[at] ^ bit, 0) == MEM_BAD_FILE);
            refused += opened(size, at, good[at] ^ bit, 1) != MEM_OK;
            refused += opened(size, at, 0u - bit, 1) != MEM_OK;
            refused += opened(size, at, bit - 1u, 1) != MEM_OK;
        }
    assert(refused);
    puts("sound");
    return 0;
}
