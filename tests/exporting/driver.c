/* Reads cases, and prints for each the status, log P(evidence) and the posteriors. */
#include <stdio.h>
#include <string.h>

#include "m.h"

static m_work work;
static int16_t evidence[M_VARIABLES];
static REAL posteriors[M_OUTPUTS];

int main(void)
{
    for (;;) {
        REAL log_evidence = 7, alone = 7;
        int status, v, k;
        for (v = 0; v < M_VARIABLES; v++)
            if (scanf("%hd", &evidence[v]) != 1) return 0;
        memset(&work, 0xff, sizeof work); /* no result may depend on what was there */
        status = m_query(evidence, posteriors, &log_evidence, &work);
        if (m_query(evidence, NULL, &alone, &work) != status || alone != log_evidence) return 3;
        printf("%d %.17g", status, (double)log_evidence);
        for (k = 0; k < M_OUTPUTS && status == 0; k++) printf(" %.17g", (double)posteriors[k]);
        printf("\n");
    }
}
