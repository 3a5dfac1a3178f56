// The findings, and the answer to them.

const findings = new Map(); // from a variable's position to {state, typed}
const deck = variables.map((_, v) => new Card(v, observe));
const watched = page.watched.map((v) => [v, watch(variables[v])]);
const priors = answer().marginals;

/** Bars in the side panel, which stay in view wherever the findings are entered. */
function watch({ name, states }) {
  append(byId("watched"), "h2", { textContent: name });
  const rows = append(byId("watched"), "div", { className: "rows" });
  return states.map(() => new Row(rows, "div"));
}

/** `marginals` has an array at the position of each target, unless the findings are impossible. */
function answer() {
  const codes = Int16Array.from(variables, (_, v) => findings.get(v)?.state ?? -1);
  const { posteriors, logEvidence } = propagate(codes), marginals = [];
  let next = 0;
  for (const v of posteriors ? targets : []) marginals[v] = posteriors.subarray(next, (next += cards[v]));
  return { marginals, logEvidence };
}

/** `typed` is given if the state comes from the card's number, which is then left as it is. */
function observe(v, state, typed) {
  if (typed === undefined) deck[v].clearNumber();
  if (state < 0) findings.delete(v);
  else findings.set(v, { state, typed });
  update();
}

function update() {
  const { marginals, logEvidence } = findings.size ? answer() : { marginals: priors, logEvidence: 0 };
  deck.forEach((card, v) => card.show(findings.get(v), marginals[v], priors[v]));
  for (const [v, rows] of watched) {
    rows.forEach((row, k) => row.show(variables[v].states[k], marginals[v]?.[k], priors[v][k]));
  }
  listFindings();
  const impossible = logEvidence === -Infinity;
  byId("impossible").hidden = !impossible;
  byId("invitation").hidden = findings.size > 0;
  byId("clear-all").disabled = findings.size === 0;
  byId("probability").hidden = impossible || findings.size === 0;
  byId("probability").textContent = impossible ? "" : `Probability of the findings: ${chance(logEvidence)}`;
}

/** From the logarithm, since the probability itself may be too small for a number. */
function chance(logarithm) {
  if (logarithm > Math.log(1e-4)) return Math.exp(logarithm).toPrecision(3);
  const power = Math.floor(logarithm / Math.LN10);
  const [digits, carry] = Math.exp(logarithm - power * Math.LN10).toExponential(2).split("e");
  return `${digits}e${power + Number(carry)}`;
}

function listFindings() {
  const list = byId("findings");
  list.replaceChildren();
  [...findings].forEach(([v, { state, typed }], k) => {
    const { name, states } = variables[v], item = append(list, "li");
    const textContent = `${name} = ${typed ? `${typed}, in ` : ""}${states[state]}`;
    append(item, "button", { textContent, title: "Show", onclick: () => goTo(deck[v]) });
    const onclick = () => {
      observe(v, -1);
      (list.children[k] ?? list.lastChild)?.lastChild.focus(); // this button is gone
    };
    append(item, "button", { textContent: "×", title: "Clear", ariaLabel: `Clear ${name}`, onclick });
  });
}

byId("clear-all").onclick = () => {
  findings.clear();
  for (const card of deck) card.clearNumber();
  update();
};
update();
document.body.classList.toggle("animated", deck.length <= 60); // more would stutter
