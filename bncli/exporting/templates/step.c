/* The monitor's step, as in bncli/inference/surprise/. A number is kept less its usual value.
 * The past is `values` and `doubts`, lag after lag: a blank has its expectation and its variance. */
#define PAST(lag, v) ((uint32_t)(lag) * SENSORS + (v))
#define EACH(v) (uint32_t v = 0; v < SENSORS; v++)
#define TERMS(term, v) (uint32_t term = plan.first_term[v]; term < plan.first_term[v + 1]; term++)
#define LOG_TWO_PI ((real)1.8378770664093453)
#define FAST_ROWS ((2 - FAST) / FAST) /* how many independent rows a running mean is worth */
#define SLOW_ROWS ((2 - SLOW) / SLOW)

typedef struct {
    real surprise, error, weight, guessed; /* the last is the share of blank parents in the variance */
} verdict;

static real larger(real a, real b)
{
    return a > b ? a : b;
}

static real within(real x, real reach)
{
    return x < -reach ? -reach : x > reach ? reach : x;
}

static verdict judge_number(watcher *s, uint32_t v, real reading)
{
    ROM real *row = plan.cells + s->rows[v];
    real mean = row[0], doubt = 0, own = row[plan.widths[v] - 1];
    verdict found = {0, 0, 0, 0};
    for TERMS(term, v) {
        if (plan.cards[plan.parents[term]]) continue;
        real slope = row[plan.offsets[term]];
        mean += slope * s->values[PAST(plan.lags[term], plan.parents[term])];
        doubt += slope * slope * s->doubts[PAST(plan.lags[term], plan.parents[term])];
    }
    real variance = own + doubt;
    s->expected[v] = mean;
    s->stuck[v] = 0;
    if (isnan(reading)) {
        s->values[v] = within(mean, FARTHEST_GUESS * SQRT(plan.variances[v]));
        s->doubts[v] = within(variance, larger(plan.variances[v], own));
        return found;
    }
    reading = within(reading, LARGEST_READING) - plan.usual[v];
    s->repeats[v] = reading == s->last[v] ? s->repeats[v] + 1 : 0;
    s->stuck[v] = 0 < plan.frozen[v] && plan.frozen[v] < s->repeats[v];
    s->values[v] = s->last[v] = reading;
    s->doubts[v] = 0;
    found.weight = 1 / SQRT(variance);
    found.error = within((reading - mean) * found.weight, LARGEST_ERROR);
    found.surprise = (found.error * found.error + LOG(variance) + LOG_TWO_PI) / 2;
    found.guessed = doubt / variance;
    return found;
}

/* A label's error is its surprise less the entropy, which is 0 on average. */
static verdict judge_label(watcher *s, uint32_t v, real code)
{
    ROM real *row = plan.cells + s->rows[v];
    uint32_t likeliest = 0;
    real entropy = 0;
    verdict found = {0, 0, 0, 0};
    for (uint32_t k = 0; k < plan.cards[v]; k++) {
        real p = larger(row[k], LEAST_PROBABILITY);
        entropy -= p * LOG(p);
        if (row[k] > row[likeliest]) likeliest = k;
    }
    int known = code >= 0 && code < (real)plan.cards[v] && code == (real)(uint32_t)code;
    s->expected[v] = (real)likeliest;
    s->stuck[v] = !known && !isnan(code) && code != -1;
    s->values[v] = known ? code : (real)likeliest;
    s->doubts[v] = known ? 0 : 1;
    if (s->stuck[v]) found.surprise = -LOG(LEAST_PROBABILITY);
    if (!known) return found;
    found.surprise = -LOG(larger(row[(uint32_t)code], LEAST_PROBABILITY));
    found.error = found.surprise - entropy;
    found.weight = 1;
    return found;
}

/* Each sign is about 1 in normal work, as the square of a standard error is. */
static void add_up(watcher *s, uint32_t v, real guessed)
{
    real error = s->errors[v], damped = within(error, CLIP) / SQRT(1 + SLOW_ROWS * guessed);
    s->fast[v] += FAST * (damped - s->fast[v]);
    s->slow[v] += SLOW * (damped - s->slow[v]);
    s->spread[v] += SLOW * ((s->weights[v] > 0 ? damped * damped : 1) - s->spread[v]);
    real excess = SQRT(larger(s->spread[v], 1)) - 1;
    real signs[SIGNS] = {error * error, FAST_ROWS * s->fast[v] * s->fast[v], SLOW_ROWS * s->slow[v] * s->slow[v],
                         2 * SLOW_ROWS * excess * excess};
    for (uint32_t k = 0; k < SIGNS; k++) s->signs[k * SENSORS + v] = signs[k] / plan.scales[k * SENSORS + v];
}

/* Compare a reading with what its parents foretell, and return its surprise. */
static real judge(watcher *s, uint32_t v, real reading)
{
    int judged = 1;
    s->rows[v] = plan.first_cell[v];
    for TERMS(term, v) {
        uint32_t past = PAST(plan.lags[term], plan.parents[term]);
        if (plan.lags[term] > *s->age) judged = 0;
        if (!plan.cards[plan.parents[term]]) continue;
        s->rows[v] += (uint32_t)s->values[past] * plan.offsets[term];
        if (s->doubts[past] > 0) judged = 0;
    }
    verdict found = plan.cards[v] ? judge_label(s, v, reading) : judge_number(s, v, reading);
    s->errors[v] = judged ? found.error : 0;
    s->weights[v] = judged ? found.weight : 0;
    add_up(s, v, found.guessed);
    return found.surprise;
}

/* The largest of all the tests, each over its limit. Above 1 is an alarm. */
static real score_of(const watcher *s)
{
    real score = 0;
    for (uint32_t k = 0; k < SIGNS; k++) {
        real total = 0, largest = 0;
        for EACH(v) {
            total += s->signs[k * SENSORS + v];
            largest = larger(largest, s->signs[k * SENSORS + v]);
        }
        score = larger(score, larger(total / plan.limits[k], largest / plan.limits[SIGNS + k]));
    }
    for EACH(v)
        if (s->stuck[v]) score = larger(score, plan.cards[v] ? STRANGE_SCORE : s->repeats[v] / plan.frozen[v]);
    return score;
}
