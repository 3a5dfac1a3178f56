/* Firmware for an ATmega328P: answers CASES, and sends the floats' bits to the serial port. */
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <string.h>

#include "m.h"

static const __flash int16_t cases[] = {CASES};
static m_work work;
static int16_t evidence[M_VARIABLES];
static float line[2 + M_OUTPUTS]; /* status, log P(evidence), posteriors */

static void send(char letter)
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = letter;
}

static void print(const float *number)
{
    uint32_t bits;
    memcpy(&bits, number, sizeof bits);
    send('#');
    for (int shift = 28; shift >= 0; shift -= 4) send("0123456789abcdef"[(bits >> shift) & 15]);
    send('\n');
}

int main(void)
{
    UCSR0B = 1 << TXEN0;
    for (size_t first = 0; first < sizeof cases / sizeof *cases; first += M_VARIABLES) {
        for (int v = 0; v < M_VARIABLES; v++) evidence[v] = cases[first + v];
        line[0] = m_query(evidence, line + 2, line + 1, &work);
        for (int k = 0; k < 2 + M_OUTPUTS; k++) print(line + k);
    }
    cli();
    sleep_mode(); /* with interrupts off, this ends the simulator */
}
