// Blocks of continuous variables. Given a joint state of a block's discrete parents, each member is
// one equation with an error of variance 1. Those of the unobserved members make a triangle, and
// Givens rotations work the others into it, which loses fewer digits than normal equations do.

const LOG_ROOT_TWO_PI = Math.log(2 * Math.PI) / 2;

/** Where a member's row of coefficients begins. */
function rowOf({ parents }, { start, axes, regressors }, joint) {
  let stride = regressors.length + 2;
  parents.forEach((v, k) => {
    if ((axes >> k) & 1) {
      start += stride * (joint % cards[v]);
      stride *= cards[v];
    }
    joint = Math.floor(joint / cards[v]);
  });
  return start;
}

function agrees({ parents }, joint, codes) {
  return parents.every((v) => {
    const state = joint % cards[v];
    joint = (joint - state) / cards[v];
    return codes[v] < 0 || codes[v] === state;
  });
}

/** Clear an equation's coefficients, so that only its residual is left. */
function rotate(equation, triangle) {
  for (let k = triangle.length; k > 0; k--) {
    if (equation[k] === 0) continue;
    const row = triangle[k - 1], length = Math.hypot(row[k], equation[k]);
    const cosine = row[k] / length, sine = equation[k] / length;
    for (let j = 0; j <= k; j++) {
      const upper = cosine * row[j] + sine * equation[j];
      equation[j] = cosine * equation[j] - sine * row[j];
      row[j] = upper;
    }
  }
}

/**
 * The log-density of the members that have a `z`, and the triangle of the others. An equation is
 * its right-hand side, and then a coefficient for each unobserved member so far.
 */
function condition(block, joint, z) {
  const triangle = [], columns = [];
  let logDensity = 0;
  block.gaussians.forEach((gaussian, place) => {
    const at = rowOf(block, gaussian, joint), sd = coefficients[at + gaussian.regressors.length + 1];
    const equation = new Float64Array(triangle.length + 2), open = Number.isNaN(z[place]);
    let side = coefficients[at] - (open ? 0 : z[place]);
    gaussian.regressors.forEach((u, k) => {
      if (Number.isNaN(z[u])) equation[columns[u]] = -coefficients[at + 1 + k] / sd;
      else side += coefficients[at + 1 + k] * z[u];
    });
    equation[0] = side / sd;
    logDensity -= Math.log(sd);
    if (open) {
      columns[place] = triangle.push(equation);
      equation[columns[place]] = 1 / sd;
    } else {
      rotate(equation, triangle);
      logDensity -= equation[0] ** 2 / 2 + LOG_ROOT_TWO_PI;
    }
  });
  triangle.forEach((row, k) => (logDensity -= Math.log(row[k + 1])));
  return { logDensity: logDensity > -Infinity ? logDensity : -Infinity, triangle, columns };
}

/** The mean and deviation of the unobserved member in a column of the triangle. */
function solve(triangle, column) {
  const rest = new Float64Array(column + 1);
  let mean = 0, variance = 0;
  rest[column] = 1;
  for (let k = column; k > 0; k--) {
    const row = triangle[k - 1], share = rest[k] / row[k];
    for (let j = 1; j < k; j++) rest[j] -= share * row[j];
    mean += share * row[0];
    variance += share * share;
  }
  return { mean, sd: Math.sqrt(variance) };
}

const warpOf = (v) => shapes[v].warp;
const zOf = (block, numbers) => block.gaussians.map(({ variable: v }) => warped(warpOf(v), numbers[v]));

/** Send a block's message, divided by its largest entry, and return the logarithm of that. */
function sendBlock(block, codes, numbers) {
  const z = zOf(block, numbers), logs = new Float64Array(block.width);
  const observed = block.gaussians.map(({ variable }) => variable).filter((v) => !Number.isNaN(numbers[v]));
  for (let joint = 0; observed.length && joint < block.width; joint++) {
    logs[joint] = agrees(block, joint, codes) ? condition(block, joint, z).logDensity : -Infinity;
  }
  const largest = logs.reduce((a, b) => Math.max(a, b));
  logs.forEach((log, joint) => {
    const power = (log - largest) / Math.log(TINY), possible = log > -Infinity;
    messages[block.message + joint] = possible ? TINY ** (power % 1) : 0;
    messageScales[block.message + joint] = possible ? Math.floor(power) : 0;
  });
  return observed.reduce((sum, v) => sum + Math.log(slopeAt(warpOf(v), numbers[v])), largest);
}

/** After propagation, the parts of the mixture of each unobserved member that is `wanted`. */
function blockParts(block, numbers, wanted) {
  const z = zOf(block, numbers);
  const open = block.gaussians
    .map(({ variable }, place) => ({ variable, place, parts: [] }))
    .filter(({ variable, place }) => wanted.has(variable) && Number.isNaN(z[place]));
  for (let joint = 0; open.length && joint < block.width; joint++) {
    const weight = messages[block.message + joint];
    if (!(weight > 0)) continue;
    const { triangle, columns } = condition(block, joint, z);
    for (const { variable, place, parts } of open) {
      parts.push(gaussianPart(weight, solve(triangle, columns[place]), warpOf(variable)));
    }
  }
  return open;
}
