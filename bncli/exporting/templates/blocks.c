/* Blocks of continuous variables. Given a joint state of a block's discrete parents, each member is
 * one equation with an error of variance 1. Those of the unobserved members make a triangle, and
 * Givens rotations work the others into it, which loses fewer digits than normal equations do.
 *
 * An equation is its right-hand side, and then a coefficient for each unobserved member so far. */

/* The equation of the k-th unobserved member, counting from 1, which has k + 1 numbers. */
static real *equation_of(uint32_t k, space *work)
{
    return work->triangle + (k - 1) * (k + 2) / 2;
}

/* A member's intercept, slopes and deviation. */
static ROM real *row_of(ROM block *b, ROM gaussian *g, uint32_t joint)
{
    uint32_t at = g->start, stride = 2u + g[1].regressors - g->regressors, axes = g->axes;
    for (uint32_t k = b->parents; axes; k++, axes >>= 1) {
        uint32_t states = model.states[model.parents[k]];
        if (axes & 1) {
            at += stride * (joint % states);
            stride *= states;
        }
        joint /= states;
    }
    return model.coefficients + at;
}

static int agrees(ROM block *b, uint32_t joint, const int16_t *evidence)
{
    for (uint32_t k = b->parents; k < b[1].parents; k++) {
        uint32_t v = model.parents[k];
        if (evidence[v] >= 0 && (uint32_t)evidence[v] != joint % model.states[v]) return 0;
        joint /= model.states[v];
    }
    return 1;
}

/* Give each observed member its z, and each other one a column. Returns the number of columns. */
static uint32_t open_block(ROM block *b, space *work)
{
    uint16_t columns = 0;
    for (uint32_t k = b->gaussians; k < b[1].gaussians; k++) {
        uint32_t v = model.gaussians[k].variable, place = k - b->gaussians;
        work->z[place] = through(knots_of(v), SIDE_X, work->numbers[v]);
        work->columns[place] = isnan(work->numbers[v]) ? ++columns : 0;
    }
    return columns;
}

/* Clear an equation's coefficients, so that only its residual is left. */
static void rotate(real *equation, uint32_t columns, space *work)
{
    for (uint32_t k = columns; k > 0; k--) {
        if (equation[k] == 0) continue;
        real *row = equation_of(k, work), length = HYPOT(row[k], equation[k]);
        real cosine = row[k] / length, sine = equation[k] / length;
        for (uint32_t j = 0; j <= k; j++) {
            real upper = cosine * row[j] + sine * equation[j];
            equation[j] = cosine * equation[j] - sine * row[j];
            row[j] = upper;
        }
    }
}

/* Fill the triangle of an open block, and return the log-density of its observed members' z. */
static real condition(ROM block *b, uint32_t joint, space *work)
{
    uint32_t columns = 0;
    real nats = 0;
    for (uint32_t place = 0; b->gaussians + place < b[1].gaussians; place++) {
        ROM gaussian *g = &model.gaussians[b->gaussians + place];
        ROM real *row = row_of(b, g, joint);
        real *equation = equation_of(columns + 1, work), sd = row[g[1].regressors - g->regressors + 1];
        real side = work->columns[place] ? *row : *row - work->z[place];
        for (uint32_t j = 1; j <= columns; j++) equation[j] = 0;
        for (uint32_t k = g->regressors; k < g[1].regressors; k++) {
            uint32_t u = model.regressors[k];
            if (work->columns[u]) equation[work->columns[u]] = -*++row / sd;
            else side += *++row * work->z[u];
        }
        equation[0] = side / sd;
        nats -= LOG(sd);
        if (work->columns[place]) {
            equation[++columns] = 1 / sd;
        } else {
            rotate(equation, columns, work);
            nats -= equation[0] * equation[0] / 2 + LOG_ROOT_TWO_PI;
        }
    }
    for (uint32_t k = 1; k <= columns; k++) nats -= LOG(equation_of(k, work)[k]);
    return nats > -(real)INFINITY ? nats : -(real)INFINITY;
}

/* Send a block's message, divided by its largest entry, and return the logarithm of that. */
static real send_block(ROM block *b, space *work)
{
    int observed = open_block(b, work) + b->gaussians < b[1].gaussians;
    real largest = -(real)INFINITY, *message = work->messages + b->message;
    uint32_t width = (uint32_t)(b[1].message - b->message);
    for (uint32_t joint = 0; joint < width; joint++) {
        if (!agrees(b, joint, work->evidence)) message[joint] = -(real)INFINITY;
        else message[joint] = observed ? condition(b, joint, work) : 0;
        if (message[joint] > largest) largest = message[joint];
    }
    for (uint32_t joint = 0; joint < width; joint++) {
        int possible = message[joint] > -(real)INFINITY;
        real power = possible ? (message[joint] - largest) / LOG_TINY : 0, scale = FLOOR(power);
        message[joint] = possible ? EXP((power - scale) * LOG_TINY) : 0;
        work->message_scales[b->message + joint] = scale;
    }
    for (uint32_t k = b->gaussians; k < b[1].gaussians; k++) {
        uint32_t v = model.gaussians[k].variable;
        if (!isnan(work->numbers[v])) largest += LOG(slope_at(knots_of(v), work->numbers[v]));
    }
    return largest;
}

static uint32_t member_of(uint32_t variable)
{
    uint32_t member = 0;
    while (model.gaussians[member].variable != variable) member++;
    return member;
}

static ROM block *block_of(uint32_t member)
{
    ROM block *b = model.blocks;
    while (b[1].gaussians <= member) b++;
    return b;
}

/* After the pass back, the mean and deviation of an unobserved member's z, for each joint state
 * that has weight. */
static void solve_for(ROM block *b, uint32_t member, space *work)
{
    real *rest = equation_of(open_block(b, work) + 1, work);
    uint32_t column = work->columns[member - b->gaussians];
    for (uint32_t joint = 0; b->message + joint < b[1].message; joint++) {
        real mean = 0, variance = 0;
        if (!(work->messages[b->message + joint] > 0)) continue;
        condition(b, joint, work);
        for (uint32_t j = 1; j <= column; j++) rest[j] = (real)(j == column);
        for (uint32_t k = column; k > 0; k--) {
            real *row = equation_of(k, work), share = rest[k] / row[k];
            for (uint32_t j = 1; j < k; j++) rest[j] -= share * row[j];
            mean += share * row[0];
            variance += share * share;
        }
        work->means[joint] = mean;
        work->deviations[joint] = SQRT(variance);
    }
}
