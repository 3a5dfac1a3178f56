// A Gaussian in z, as a distribution of x. A warp is a list of knots [x, z], with straight pieces
// between them; without one, z is x.

const normalDensity = (t) => Math.exp((-t * t) / 2) / Math.sqrt(2 * Math.PI);

/** By its series near 0, and by Laplace's continued fraction in the tails. */
function normalBelow(t) {
  const far = Math.abs(t);
  let sum = far;
  if (far < 3) {
    for (let k = 3, term = far; term > Number.EPSILON * sum; k += 2) sum += term *= (t * t) / k;
    return 0.5 + Math.sign(t) * normalDensity(t) * sum;
  }
  for (let k = 48; k > 0; k--) sum = far + k / sum;
  return t < 0 ? normalDensity(t) / sum : 1 - normalDensity(t) / sum;
}

/** The knots around a value of x (side 0) or of z (side 1). The end pieces go on for ever. */
function pieceOf(warp, side, at) {
  let k = 0;
  while (k + 2 < warp.length && at > warp[k + 1][side]) k++;
  return [warp[k], warp[k + 1]];
}

function through(warp, side, at) {
  if (!warp.length) return at;
  const [a, b] = pieceOf(warp, side, at), other = 1 - side;
  return a[other] + (at - a[side]) * ((b[other] - a[other]) / (b[side] - a[side]));
}

const warped = (warp, x) => through(warp, 0, x);
const unwarped = (warp, z) => through(warp, 1, z);

/** dz/dx. */
function slopeAt(warp, x) {
  if (!warp.length) return 1;
  const [a, b] = pieceOf(warp, 0, x);
  return (b[1] - a[1]) / (b[0] - a[0]);
}

/** The mean and variance of x, summed over the pieces, on each of which x = centre + offset + slope t. */
function unwarpedMoments({ mean, sd }, warp) {
  if (!warp.length) return { mean, variance: sd * sd };
  const centre = unwarped(warp, mean), standard = (z) => Math.max(-40, Math.min(40, (z - mean) / sd));
  let first = 0, second = 0;
  for (let k = 0; k + 1 < warp.length; k++) {
    const [[x, z], [nextX, nextZ]] = [warp[k], warp[k + 1]], rise = (nextX - x) / (nextZ - z);
    const a = k > 0 ? standard(z) : -40, b = k + 2 < warp.length ? standard(nextZ) : 40;
    const mass = a > 0 ? normalBelow(-a) - normalBelow(-b) : normalBelow(b) - normalBelow(a);
    if (!(mass > 0)) continue;
    const offset = x - centre + (mean - z) * rise, slope = sd * rise;
    const t1 = normalDensity(a) - normalDensity(b), t2 = mass + a * normalDensity(a) - b * normalDensity(b);
    first += offset * mass + slope * t1;
    second += offset * (offset * mass + 2 * slope * t1) + slope * slope * t2;
  }
  return { mean: centre + first, variance: Math.max(0, second - first * first) };
}

function gaussianPart(weight, { mean, sd }, warp) {
  const standard = (x) => (warped(warp, x) - mean) / sd;
  return {
    weight,
    ...unwarpedMoments({ mean, sd }, warp),
    below: (x) => normalBelow(standard(x)),
    density: (x) => (normalDensity(standard(x)) / sd) * slopeAt(warp, x),
  };
}
