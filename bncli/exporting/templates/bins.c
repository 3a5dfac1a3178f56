/* The numbers within a bin. Nearly all lie evenly between neighbouring quantiles, of which two equal
 * ones make a spike. The rest is a flat background, which in the end bins falls off exponentially. */
enum { STEP, LOWER_TAIL, UPPER_TAIL, FIRST_BIN };                        /* a variable's shape */
enum { MEAN, DEVIATION, BACKGROUND, HEIGHT, LOW, HIGH, COUNT, QUANTILES }; /* each of its bins */

static ROM real *bin_in(ROM real *shape, uint32_t k)
{
    ROM real *bin = shape + FIRST_BIN;
    while (k--) bin += QUANTILES + (uint32_t)bin[COUNT];
    return bin;
}

/* The share of a bin that its quantiles put above x + from, and at or below x + to. */
static real share_between(ROM real *bin, real x, real from, real to)
{
    real pieces = 0;
    for (ROM real *q = bin + QUANTILES; q + 1 < bin + QUANTILES + (uint32_t)bin[COUNT]; q++) {
        real a = q[0] - x, b = q[1] - x;
        if (a > from && b <= to) pieces += 1;
        else if (a < to && b > from) pieces += ((b < to ? b : to) - (a > from ? a : from)) / (q[1] - q[0]);
    }
    return (1 - bin[BACKGROUND]) * pieces / (bin[COUNT] - 1);
}

/* Given that x is in bin k. A number stands for the step around it, which a spike fills. */
static real bin_log_density(ROM real *shape, uint32_t k, real x)
{
    ROM real *bin = bin_in(shape, k);
    real shaped = share_between(bin, x, -shape[STEP] / 2, shape[STEP] / 2) / shape[STEP], beyond = 0;
    if (x < bin[LOW]) beyond = (bin[LOW] - x) / shape[LOWER_TAIL];
    if (x > bin[HIGH]) beyond = (x - bin[HIGH]) / shape[UPPER_TAIL];
    return shaped > 0 ? LOG(shaped + bin[HEIGHT] * EXP(-beyond)) : LOG(bin[HEIGHT]) - beyond;
}

static real bin_below(ROM real *shape, uint32_t k, uint32_t bins, real x)
{
    ROM real *bin = bin_in(shape, k);
    real width = x < bin[LOW] ? 0 : (x < bin[HIGH] ? x : bin[HIGH]) - bin[LOW];
    if (k == 0) width += shape[LOWER_TAIL] * (x < bin[LOW] ? EXP((x - bin[LOW]) / shape[LOWER_TAIL]) : 1);
    if (k + 1 == bins && x > bin[HIGH])
        width += shape[UPPER_TAIL] * (1 - EXP((bin[HIGH] - x) / shape[UPPER_TAIL]));
    return share_between(bin, x, -(real)INFINITY, 0) + bin[HEIGHT] * width;
}

static moments bin_moments(ROM real *shape, uint32_t k)
{
    ROM real *bin = bin_in(shape, k);
    moments of_x = {bin[MEAN], bin[DEVIATION] * bin[DEVIATION]};
    return of_x;
}
