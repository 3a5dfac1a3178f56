/* Included once for each model, with NAME, VARIABLES and OUTPUTS set. Reads its cases, and prints for
 * each the status, the log-evidence, the posteriors, and what every variable says of its number. */
{
    static NAME(work) work;
    static int16_t evidence[VARIABLES];
    static REAL numbers[VARIABLES], posteriors[OUTPUTS + 1], log_evidence;

    for (int cases = (int)next(); cases--; printf("\n")) {
        for (int v = 0; v < VARIABLES; v++) evidence[v] = (int16_t)next(), numbers[v] = next();
        memset(&work, 0xff, sizeof work); /* no result may depend on what was there */
        int status = NAME(query_numbers)(evidence, numbers, posteriors, &log_evidence, &work);
        printf("%d", status);
        print(log_evidence);
        for (int k = 0; k < OUTPUTS; k++) print(posteriors[k]);
        if (cases % 2) NAME(query_numbers)(evidence, numbers, NULL, NULL, &work);
        for (int v = 0; v < VARIABLES; v++) {
            print(NAME(mean)(v, &work));
            print(NAME(sd)(v, &work));
            for (int k = 0; k < 3; k++) {
                print(NAME(quantile)(v, (REAL)levels[k], &work));
                print(NAME(cdf)(v, (REAL)probes[k], &work));
                print(NAME(pdf)(v, (REAL)probes[k], &work));
            }
        }
    }
}
#undef NAME
#undef VARIABLES
#undef OUTPUTS
