/* Answers the file `cases` several times, and prints the seconds that one case took each time. */
#include <stdio.h>
#include <time.h>

#include "m.h"

static int16_t cases[CASES][M_VARIABLES];
static double posteriors[CASES][M_OUTPUTS], log_evidence;
static m_work work;

int main(void)
{
    if (fread(cases, sizeof cases, 1, fopen("cases", "rb")) != 1) return 1;
    for (int repeat = 0; repeat < 15; repeat++) {
        clock_t began = clock();
        for (int k = 0; k < CASES; k++)
            if (m_query(cases[k], posteriors[k], &log_evidence, &work)) return 1;
        printf("%g\n", (double)(clock() - began) / CLOCKS_PER_SEC / CASES);
    }
    return fwrite(posteriors, sizeof posteriors, 1, fopen("posteriors", "wb")) != 1;
}
