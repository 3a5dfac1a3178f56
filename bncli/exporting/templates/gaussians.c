/* A Gaussian in z, as a distribution of x. A warp has knots, each an x and then a z, with straight
 * pieces between them; without knots, z is x. */
enum { SIDE_X, SIDE_Z };

typedef struct {
    ROM real *first, *end;
} knots;

#define LOG_ROOT_TWO_PI ((real)0.91893853320467274)
#define EPSILON ((real)(sizeof(real) > 4 ? 1e-17 : 1e-8))
#define FARTHEST 40 /* deviations, past which a Gaussian has nothing */

static knots knots_of(uint32_t variable)
{
    ROM measurement *m = &model.measurements[variable];
    knots warp = {model.shapes + m->shape, model.shapes + m[1].shape};
    return warp;
}

static real normal_density(real t)
{
    return EXP(-t * t / 2 - LOG_ROOT_TWO_PI);
}

/* By its series near 0, and by Laplace's continued fraction in the tails. Not every libm has erf. */
static real normal_below(real t)
{
    real size = t < 0 ? -t : t, sum = size, term = size, tail;
    if (size < 3) {
        for (int k = 3; term > EPSILON * sum; k += 2) sum += term *= t * t / (real)k;
        tail = (real)0.5 - normal_density(t) * sum;
    } else {
        for (int k = 6 * sizeof(real); k > 0; k--) sum = size + (real)k / sum;
        tail = normal_density(t) / sum;
    }
    return t < 0 ? tail : 1 - tail;
}

/* The first knot of the piece that holds a value of one side. The end pieces go on for ever. */
static ROM real *piece_of(knots warp, int side, real at)
{
    ROM real *knot = warp.first;
    while (warp.end - knot > 4 && at > knot[2 + side]) knot += 2;
    return knot;
}

/* How fast the other side rises with this one. */
static real rise_of(ROM real *knot, int side)
{
    return (knot[3 - side] - knot[1 - side]) / (knot[2 + side] - knot[side]);
}

/* From a value of one side to that of the other. */
static real through(knots warp, int side, real at)
{
    if (warp.first == warp.end) return at;
    ROM real *knot = piece_of(warp, side, at);
    return knot[1 - side] + (at - knot[side]) * rise_of(knot, side);
}

/* dz/dx. */
static real slope_at(knots warp, real x)
{
    return warp.first == warp.end ? 1 : rise_of(piece_of(warp, SIDE_X, x), SIDE_X);
}

static real standardized(real z, real mean, real sd)
{
    real t = (z - mean) / sd;
    return t < -FARTHEST ? -FARTHEST : t > FARTHEST ? FARTHEST : t;
}

/* Those of x, summed over the pieces, on each of which x = centre + offset + slope t. */
static moments unwarped_moments(knots warp, real mean, real sd)
{
    real centre = through(warp, SIDE_Z, mean), first = 0, second = 0, a = -FARTHEST, b;
    if (warp.first == warp.end) second = sd * sd;
    for (ROM real *knot = warp.first; warp.end - knot > 2; knot += 2, a = b) {
        b = warp.end - knot > 4 ? standardized(knot[2 + SIDE_Z], mean, sd) : FARTHEST;
        real mass = a > 0 ? normal_below(-a) - normal_below(-b) : normal_below(b) - normal_below(a);
        if (!(mass > 0)) continue;
        real rise = rise_of(knot, SIDE_Z), slope = sd * rise;
        real offset = knot[SIDE_X] - centre + (mean - knot[SIDE_Z]) * rise;
        real t1 = normal_density(a) - normal_density(b);
        real t2 = mass + a * normal_density(a) - b * normal_density(b);
        first += offset * mass + slope * t1;
        second += offset * (offset * mass + 2 * slope * t1) + slope * slope * t2;
    }
    moments of_x = {centre + first, second > first * first ? second - first * first : 0};
    return of_x;
}

static real gaussian_below(knots warp, real mean, real sd, real x)
{
    return normal_below((through(warp, SIDE_X, x) - mean) / sd);
}

static real gaussian_density(knots warp, real mean, real sd, real x)
{
    return normal_density((through(warp, SIDE_X, x) - mean) / sd) / sd * slope_at(warp, x);
}
