/* Which variable is to blame, as in bncli/inference/surprise/blame.py: each is asked how much of all
 * the errors it alone would explain, by single wrong readings and by an offset that lasts. */
#define TRUST(sign, v) (1 / plan.scales[(sign) * SENSORS + (v)])
#define XY(k, v) s->sums[PAST(k, v)] /* for a lasting offset: k is 0 for the fast means, 1 for the slow */
#define XX(k, v) s->sums[PAST((k) + 2, v)]

static real explained(real product, real square)
{
    return square > 0 ? product / square * product : 0;
}

static void add_effect(watcher *s, uint32_t child, uint32_t u, uint32_t lag, real effect)
{
    s->totals[u] += effect;
    s->products[PAST(lag, u)] += TRUST(0, child) * effect * s->errors[child];
    s->squares[PAST(lag, u)] += TRUST(0, child) * effect * effect;
    for (uint32_t k = 0; k < 2; k++) XX(k, u) += TRUST(k + 1, child) * CANCELLED * effect * effect;
}

static void add_total(watcher *s, uint32_t child, uint32_t u)
{
    for (uint32_t k = 0; k < 2; k++) {
        XY(k, u) += TRUST(k + 1, child) * s->totals[u] * (k ? s->slow : s->fast)[child];
        XX(k, u) += TRUST(k + 1, child) * s->totals[u] * s->totals[u];
    }
    s->totals[u] = 0;
}

/* Regress the errors, and their running means, on each variable's effects on them. */
static void regress(watcher *s)
{
    for EACH(v) s->products[v] = s->squares[v] = XY(0, v) = XX(0, v) = XY(1, v) = XX(1, v) = s->totals[v] = 0;
    for EACH(child) {
        add_effect(s, child, child, 0, s->weights[child]);
        for TERMS(term, child) {
            if (plan.cards[plan.parents[term]]) continue;
            real slope = plan.cells[s->rows[child] + plan.offsets[term]];
            add_effect(s, child, plan.parents[term], plan.lags[term], -s->weights[child] * slope);
        }
        for TERMS(term, child) add_total(s, child, plan.parents[term]);
        add_total(s, child, child);
    }
}

/* Give each variable its blame, and correct what was expected of it by what its children say. */
static void weigh_blames(watcher *s, int alarm)
{
    real kept = 1 - (alarm ? SLOW : FAST); /* an alarm's cause is remembered as long as it sounds */
    regress(s);
    for EACH(v) {
        s->guilt[v] = kept * s->guilt[v] - s->counted[v];
        s->counted[v] = 0;
        for (uint32_t lag = 0; lag <= LONGEST_LAG; lag++) {
            real share = explained(s->products[PAST(lag, v)], s->squares[PAST(lag, v)]);
            s->guilt[v] += share;
            if (lag < LONGEST_LAG) s->counted[v] += share;
        }
        s->blames[v] = s->guilt[v] + FAST_ROWS * explained(XY(0, v), XX(0, v)) + SLOW_ROWS * explained(XY(1, v), XX(1, v));
        if (s->doubts[v] > 0) s->blames[v] = 0;
        if (plan.cards[v]) continue;
        if (s->squares[v] > 0) s->expected[v] = s->values[v] - s->products[v] / s->squares[v];
        if (plan.variances[v] > 0) /* of sensors that explain alike, suspect one far from its usual range */
            s->blames[v] *= larger(larger(s->values[v], -s->values[v]) / SQRT(plan.variances[v]) / CLIP, 1);
    }
}

/* A stuck variable, or else one that has some blame; -1 if there is none. */
static int16_t take_most_blamed(watcher *s)
{
    int16_t best = -1;
    for (int stuck = 1; stuck >= 0 && best < 0; stuck--) {
        real most = stuck ? -1 : 0;
        for EACH(v) {
            if (s->stuck[v] != stuck || !(larger(s->blames[v], 0) > most)) continue;
            best = (int16_t)v;
            most = (sizeof(real) < 8 ? TIED_IN_FLOAT : TIED) * larger(s->blames[v], 0);
        }
    }
    if (best >= 0) s->blames[best] = s->stuck[best] = 0;
    return best;
}
