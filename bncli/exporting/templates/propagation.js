// Propagation in a junction tree that keeps only the messages. Each clique's table is multiplied
// out in one buffer, with an axis for each unobserved member: once on the way to the root, and
// once more on the way back if the clique leads to a target.
//
// A number stands for value * TINY^scale, with a value of 0 or between TINY and 1, so that no
// product underflows. The scale of 0 means nothing.

const cards = variables.map((variable) => variable.states.length);
const table = new Float64Array(LARGEST_CLIQUE);
const tableScales = new Scales(LARGEST_CLIQUE);
const advances = new Uint8Array(LARGEST_CLIQUE); // the axis that advances after each entry
const jumps = new Int32Array(32); // in a linked table, when each axis advances
const messages = new Float64Array(MESSAGE_ENTRIES);
const messageScales = new Scales(MESSAGE_ENTRIES);

/** Set the jumps that follow a clique's entries through a linked table; return the first partner. */
function pairWith({ members, codes }, [at, axes]) {
  let stride = 1, back = 0, axis = 0;
  members.forEach((v, k) => {
    const step = stride * ((axes >> k) & 1), span = step * (cards[v] - 1);
    if (codes[v] >= 0) {
      at += step * codes[v];
    } else {
      jumps[axis++] = step - back;
      back += span;
    }
    stride += span;
  });
  jumps[axis] = 0;
  return at;
}

/** Multiply the table by a factor, or by a message, which has scales. */
function multiply(size, at, values, scales) {
  for (let i = 0; i < size; at += jumps[advances[i++]]) {
    let value = table[i] * values[at];
    if (scales !== null) tableScales[i] += scales[at];
    if (value < TINY && value > 0) {
      value /= TINY;
      tableScales[i]++;
    }
    table[i] = value;
  }
}

/** Fill the table with the product of a clique's factors and its children's messages. */
function multiplyOut({ members, message, factors, finished, onward }, codes) {
  let size = 1, block = 1, axis = 0; // the entries of a block agree on the separator
  members.forEach((v, k) => {
    if (codes[v] >= 0) return;
    advances[size - 1] = axis++;
    for (let state = 1; state < cards[v]; state++) advances.copyWithin(state * size, 0, size);
    size *= cards[v];
    if (!((message[1] >> k) & 1)) block = size;
  });
  advances[size - 1] = axis;
  table.fill(1, 0, size);
  tableScales.fill(0, 0, size);
  const slice = { members, codes, size, block };
  for (const link of factors) multiply(size, pairWith(slice, link), cells, null);
  for (const link of [...finished, ...onward]) {
    multiply(size, pairWith(slice, link), messages, messageScales);
  }
  return slice;
}

/** Bring the entries from `first` up to `end` to one scale, and return their sum. */
function sumBlock(first, end) {
  let least = NO_SCALE, sum = 0;
  for (let i = first; i < end; i++) {
    if (tableScales[i] < least && table[i] > 0) least = tableScales[i];
  }
  for (let i = first; i < end; i++) {
    if (tableScales[i] !== least) table[i] *= tableScales[i] === least + 1 ? TINY : 0;
    sum += table[i];
  }
  tableScales[first] = sum > 0 ? least : 0;
  return sum;
}

/** Send a clique's message to its parent. */
function collect(clique, codes) {
  const slice = multiplyOut(clique, codes), { size, block } = slice;
  let at = pairWith(slice, clique.message);
  for (let first = 0; first < size; first += block) {
    const sum = sumBlock(first, first + block), scale = tableScales[first];
    const grown = sum > 1 && scale > 0;
    messages[at] = grown ? sum * TINY : sum;
    messageScales[at] = grown ? scale - 1 : scale;
    at += jumps[advances[first + block - 1]];
  }
}

/** Sum the table into a linked one, and return that. */
function marginalize(slice, link, sums) {
  const [start, axes] = link, { members, size } = slice;
  const width = members.reduce((product, v, k) => product * ((axes >> k) & 1 ? cards[v] : 1), 1);
  sums.fill(0, start, start + width);
  for (let i = 0, at = pairWith(slice, link); i < size; at += jumps[advances[i++]]) {
    sums[at] += table[i];
  }
  return sums.subarray(start, start + width);
}

/**
 * From the posterior of a clique's separator, which has replaced its message, find those of its
 * children's separators and of its targets. Posteriors need no scale.
 */
function distribute(clique, codes, posteriors) {
  const slice = multiplyOut(clique, codes), { size, block } = slice;
  let at = pairWith(slice, clique.message);
  for (let first = 0; first < size; first += block) {
    const sum = sumBlock(first, first + block), share = sum > 0 ? messages[at] / sum : 0;
    for (let i = first; i < first + block; i++) table[i] *= share;
    at += jumps[advances[first + block - 1]];
  }
  for (const link of clique.onward) marginalize(slice, link, messages);
  for (const link of clique.outputs) {
    const output = marginalize(slice, link, posteriors), sum = output.reduce((a, b) => a + b);
    output.set(output.map((p) => p / sum));
  }
}

/** The targets' posteriors, one after another, for state indices of which -1 is unobserved. */
function propagate(codes) {
  for (const clique of cliques) collect(clique, codes);
  const [total] = cliques[cliques.length - 1].message; // the root's message is P(evidence)
  if (messages[total] === 0) return { posteriors: null, logEvidence: -Infinity };
  const logEvidence = Math.log(messages[total]) + messageScales[total] * Math.log(TINY);
  const posteriors = new Float64Array(OUTPUTS);
  messages[total] = 1;
  for (const clique of [...cliques].reverse()) {
    if (clique.onward.length || clique.outputs.length) distribute(clique, codes, posteriors);
  }
  return { posteriors, logEvidence };
}
