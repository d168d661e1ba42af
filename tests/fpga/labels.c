/* For each state on the input, as hexadecimal words, prints its label in hexadecimal or "none". */
#include <inttypes.h>
#include <stdio.h>

#include "mem_labels.h"

int main(void)
{
    uint32_t y[MEM_Y_WORDS];
    for (size_t at = 0; scanf("%" SCNx32, &y[at % MEM_Y_WORDS]) == 1; at++) {
        if ((at + 1) % MEM_Y_WORDS)
            continue;
        const char *text = mem_label(y);
        if (!text)
            printf("none");
        for (size_t byte = 0; text && byte <= mem_labels[mem_label_index(y)].length; byte++)
            printf("%02x", (unsigned)(unsigned char)text[byte]);
        printf("\n");
    }
    return 0;
}
