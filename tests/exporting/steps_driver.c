/* Reads rows, each after a flag that begins a series, and prints each one's result. */
#include <stdio.h>
#include <string.h>

#include "m.h"

static m_state state;

int main(void)
{
    REAL row[M_VARIABLES];
    m_result result;
    double value;
    memset(&state, 0xff, sizeof state); /* no result may depend on what was there */
    for (int start; scanf("%d", &start) == 1;) {
        for (int v = 0; v < M_VARIABLES && scanf("%lf", &value) == 1; v++) row[v] = (REAL)value;
        if (start) m_reset(&state);
        m_step(&state, row, &result);
        printf("%.17g %.17g %d %d %d %d %.17g %.17g\n", (double)result.surprise, (double)result.score, result.alarm,
               result.blame_1, result.blame_2, result.blame_3, (double)result.observed, (double)result.expected);
    }
    return 0;
}
