/* Firmware with no operating system: answers CASES, and prints the floats' bits by semihosting. */
#include <string.h>

#include "m.h"

enum { WRITE_TEXT = 0x04, EXIT = 0x18, FINISHED = 0x20026 };

static const int16_t cases[] = {CASES};
static m_work work;
static float line[2 + M_OUTPUTS]; /* status, log P(evidence), posteriors */
static uint64_t stack[64] __attribute__((section(".stack")));

static void call_host(int operation, const void *argument)
{
    register int r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(const float *number)
{
    char text[10] = "........\n";
    uint32_t bits;
    memcpy(&bits, number, sizeof bits);
    for (int k = 7; k >= 0; k--, bits >>= 4) text[k] = "0123456789abcdef"[bits & 15];
    call_host(WRITE_TEXT, text);
}

__attribute__((noinline)) static void answer(void)
{
    for (size_t first = 0; first < sizeof cases / sizeof *cases; first += M_VARIABLES) {
        line[0] = (float)m_query(cases + first, line + 2, line + 1, &work);
        for (int k = 0; k < 2 + M_OUTPUTS; k++) print(line + k);
    }
}

void reset(void)
{
    *(volatile uint32_t *)0xe000ed88 |= 0xfu << 20; /* switch on the floating-point unit */
    __asm__ volatile("dsb; isb");
    answer();
    call_host(EXIT, (const void *)FINISHED);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint64_t *top;
    void (*start)(void);
} vectors = {stack + 64, reset};
