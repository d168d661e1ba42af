/* Code and constants in the ROM, all else in the RAM. The symbols are those of LiteX's crt0.S. */
INCLUDE generated/regions.ld
ENTRY(_start)

SECTIONS
{
    .text : { KEEP(crt0.o(.text)) *(.text .text.*) } > rom
    .rodata : ALIGN(8) { *(.rodata .rodata.* .srodata .srodata.*) . = ALIGN(8); } > rom
    .data : { _fdata = .; *(.data .data.* .sdata .sdata.*) . = ALIGN(8); _edata = .; } > sram AT > rom
    .bss : { _fbss = .; *(.bss .bss.* .sbss .sbss.* COMMON) . = ALIGN(8); _ebss = .; } > sram
}

_fdata_rom = LOADADDR(.data);
_fstack = ORIGIN(sram) + LENGTH(sram);
ASSERT(_ebss + 2K <= _fstack, "the RAM has no room for the stack")
