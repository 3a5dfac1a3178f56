/* The stack comes first in RAM, so that an overflow leaves the memory and stops the test. */
ENTRY(reset)
SECTIONS {
    .text 0 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }
    .stack 0x20000000 (NOLOAD) : { *(.stack) }
    .data : { *(.data*) }
    .bss : { *(.bss*) }
}
