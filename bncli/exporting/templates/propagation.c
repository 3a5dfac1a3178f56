/* One clique under one query's evidence. */
typedef struct {
    const int16_t *evidence;
    ROM position *members;
    uint32_t count; /* of the members */
    uint32_t size;  /* of the table */
    uint32_t block; /* the entries, side by side, that agree on the separator */
} slice;

/* Set the jumps that follow the clique's entries through a linked table. Returns the partner of
 * the first entry, and sets `width` to the size of that table. */
static uint32_t pair_with(const slice *s, table_link to, space *work, uint32_t *width)
{
    uint32_t at = to.start, stride = 1, back = 0, axis = 0;
    for (uint32_t k = 0; k < s->count; k++) {
        int32_t state = s->evidence[s->members[k]];
        uint32_t open = state < 0;
        uint32_t step = stride * (((uint32_t)to.axes >> k) & 1);
        uint32_t span = step * (model.states[s->members[k]] - 1u);
        work->jumps[axis] = step - back; /* modulo 2^32 */
        axis += open;
        back += open * span;
        at += step * ((uint32_t)state + open);
        stride += span;
    }
    work->jumps[axis] = 0;
    *width = stride;
    return at;
}

/* Multiply the table by a factor, or by a message, which has scales. */
static void multiply(const slice *s, table_link by, int is_message, space *work)
{
    uint32_t width, at = pair_with(s, by, work, &width), size = s->size;
    for (uint32_t i = 0; i < size; at += work->jumps[work->advances[i++]]) {
        real value = work->table[i];
        if (is_message) {
            value *= work->messages[at];
            work->table_scales[i] = (exponent)(work->table_scales[i] + work->message_scales[at]);
        } else {
            value *= model.cells[at];
        }
        if (value < TINY) {
            value *= OVER_TINY;
            work->table_scales[i]++;
        }
        work->table[i] = value;
    }
}

/* Fill the table with the product of a clique's factors and its children's messages. */
static slice multiply_out(ROM clique *c, const int16_t *evidence, space *work)
{
    slice s = {evidence, model.members + c->members, (uint32_t)(c[1].members - c->members), 1, 1};
    uint32_t separator = model.links[c->factors - 1].axes;
    uint8_t axis = 0;
    for (uint32_t k = 0; k < s.count; k++) {
        uint32_t faster = s.size;
        if (evidence[s.members[k]] >= 0) continue;
        s.size *= model.states[s.members[k]];
        if (!((separator >> k) & 1)) s.block = s.size;
        work->advances[faster - 1] = axis++;
        for (uint32_t i = faster; i < s.size; i++) work->advances[i] = work->advances[i - faster];
    }
    work->advances[s.size - 1] = axis;
    for (uint32_t i = 0; i < s.size; i++) {
        work->table[i] = 1;
        work->table_scales[i] = 0;
    }
    for (uint32_t k = c->factors; k < c->finished; k++) multiply(&s, model.links[k], 0, work);
    for (uint32_t k = c->finished; k < c->outputs; k++) multiply(&s, model.links[k], 1, work);
    return s;
}

/* Kahan's compensated summation. */
static void add(real term, real *sum, real *lost)
{
    real corrected = term + *lost, total = *sum + corrected;
    *lost = corrected - (total - *sum);
    *sum = total;
}

/* Bring the entries from `first` up to `end` to one scale, and return their sum. */
static real sum_block(uint32_t first, uint32_t end, space *work, exponent *scale)
{
    exponent least = NO_SCALE;
    real sum = 0, lost = 0;
    for (uint32_t i = first; i < end; i++)
        if (work->table_scales[i] < least && work->table[i] > 0) least = work->table_scales[i];
    for (uint32_t i = first; i < end; i++) {
        if (work->table_scales[i] != least) work->table[i] *= work->table_scales[i] - 1u == least ? TINY : 0;
        add(work->table[i], &sum, &lost);
    }
    *scale = least;
    return sum;
}

/* Send a clique's message to its parent. */
static void collect(ROM clique *c, const int16_t *evidence, space *work)
{
    slice s = multiply_out(c, evidence, work);
    uint32_t width, at = pair_with(&s, model.links[c->factors - 1], work, &width);
    for (uint32_t end = s.block; end <= s.size; end += s.block) {
        exponent scale;
        real sum = sum_block(end - s.block, end, work, &scale);
        if (sum > 1 && scale > 0) {
            sum *= TINY;
            scale--;
        }
        work->messages[at] = sum;
        work->message_scales[at] = scale;
        at += work->jumps[work->advances[end - 1]];
    }
}

/* Sum the table into a linked one, and return the size of that. */
static uint32_t marginalize(const slice *s, table_link into, real *sums, space *work)
{
    uint32_t width, at = pair_with(s, into, work, &width);
    for (uint32_t j = 0; j < width; j++) sums[into.start + j] = 0;
    if (width < sizeof work->lost / sizeof(real)) { /* few sums, so they may be long */
        for (uint32_t j = 0; j < width; j++) work->lost[j] = 0;
        for (uint32_t i = 0; i < s->size; at += work->jumps[work->advances[i++]])
            add(work->table[i], &sums[at], &work->lost[at - into.start]);
    } else {
        for (uint32_t i = 0; i < s->size; at += work->jumps[work->advances[i++]])
            sums[at] += work->table[i];
    }
    return width;
}

/* From the posterior of a clique's separator, which has replaced its message, find those of its
 * children's separators and of its targets. Posteriors need no scale. */
static void distribute(ROM clique *c, const int16_t *evidence, real *posteriors, space *work)
{
    slice s = multiply_out(c, evidence, work);
    uint32_t width, at = pair_with(&s, model.links[c->factors - 1], work, &width);
    for (uint32_t end = s.block; end <= s.size; end += s.block) {
        exponent scale;
        real sum = sum_block(end - s.block, end, work, &scale);
        real share = sum > 0 ? work->messages[at] / sum : 0;
        for (uint32_t i = end - s.block; i < end; i++) work->table[i] *= share;
        at += work->jumps[work->advances[end - 1]];
    }
    for (uint32_t k = c->onward; k < c->outputs; k++)
        marginalize(&s, model.links[k], work->messages, work);
    for (uint32_t k = c->outputs; k + 1 < c[1].factors; k++) {
        real *output = posteriors + model.links[k].start, sum = 0, lost = 0;
        width = marginalize(&s, model.links[k], posteriors, work);
        for (uint32_t j = 0; j < width; j++) add(output[j], &sum, &lost);
        for (uint32_t j = 0; j < width; j++) output[j] /= sum;
    }
}

#define ROOT (&model.cliques[sizeof model.cliques / sizeof(clique) - 2])
#define TOTAL (model.links[ROOT->factors - 1].start) /* the root's message is P(evidence) */

static int in_range(const int16_t *evidence)
{
    for (uint32_t v = 0; v < sizeof model.states / sizeof(position); v++)
        if (evidence[v] < -1 || evidence[v] >= (int32_t)model.states[v]) return 0;
    return 1;
}

/* The pass towards the root. Returns log P(evidence). */
static real pass_up(const int16_t *evidence, space *work)
{
    for (ROM clique *c = model.cliques; c <= ROOT; c++) collect(c, evidence, work);
    if (work->messages[TOTAL] <= 0) return -(real)INFINITY;
    return LOG(work->messages[TOTAL]) + (real)work->message_scales[TOTAL] * LOG_TINY;
}

static void pass_back(const int16_t *evidence, real *posteriors, space *work)
{
    work->messages[TOTAL] = 1;
    for (ROM clique *c = ROOT + 1; c > model.cliques;) {
        c--;
        if (c->onward + 1u < c[1].factors) distribute(c, evidence, posteriors, work);
    }
}
