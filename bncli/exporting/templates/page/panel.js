// The panel: what is wrong, the answer, the findings, and what they moved.

const MOST_MOVES = 8;
let allMoves = false;

/** The targets that stay in view wherever the findings are entered. */
const watched = page.watched.map(([v, bars]) => {
  const section = append(byId("watched"), "section"), { distribution } = priors[v];
  append(section, "h2").append(isolated(variables[v].name));
  const density = page.cards[v].plotted && distribution ? new Density(section, distribution) : null;
  return { v, section, density, list: bars ? new StateList(section, v, bars) : null };
});

function showAnswer(findingOf, { beliefs, impossible }) {
  byId("impossible").hidden = !impossible;
  for (const { v, section, density, list } of watched) {
    section.classList.toggle("observed", findingOf.get(v)?.value !== undefined);
    density?.show(beliefs[v]?.distribution, findingOf.get(v)?.number);
    list?.show(beliefs[v]?.probabilities);
  }
}

function showObjections(findings) {
  byId("objections").replaceChildren();
  for (const finding of findings.filter(objectionTo)) {
    const notice = append(byId("objections"), "p", { className: gravityOf(finding) });
    notice.append(...wordsFor(finding), append(notice, "br"), objectionTo(finding));
  }
}

/** A number shows as it was read, which need not be as it was typed. */
function wordsFor({ name, text, v, number, state }) {
  const label = state === undefined ? text : page.cards[v].labels[state];
  const words = [isolated(name), " = ", isolated(number ?? label)];
  const binned = number !== undefined && state !== undefined && !page.cards[v].plotted;
  return binned && label !== String(number) ? [...words, " (", isolated(label), ")"] : words;
}

function showFindings(findings) {
  byId("findings").replaceChildren();
  for (const finding of findings) {
    const { name, v, problem } = finding;
    const item = append(byId("findings"), "li", { className: problem ? "unused" : "" });
    const link = append(item, "button", { disabled: v === undefined, onclick: () => goTo(deck[v]) });
    link.append(...wordsFor(finding));
    append(item, "button", { textContent: "×", ariaLabel: `Clear ${name}` }).onclick = () => {
      changeCase(withEntry(currentCase, name));
      byId("findings-title").focus({ preventScroll: true }); // where Enter clears no other
    };
  }
  byId("invitation").hidden = findings.length > 0;
  byId("unfold").textContent = counted(findings.length, "finding");
  byId("clear-all").disabled = findings.length === 0;
  byId("undo").disabled = earlierCases.length === 0;
}

function showProbability(used, { logEvidence, impossible }) {
  const dense = used.some(({ v, number }) => number !== undefined && page.cards[v].density);
  const words = () =>
    dense
      ? `Log-density of the findings: ${rounded(logEvidence, 1)}`
      : `Probability of the findings: ${chance(logEvidence)}`;
  byId("probability").textContent = used.length && !impossible ? words() : "";
}

function showMoves(moves, used, { impossible }) {
  byId("moves").hidden = !used.length || impossible;
  byId("since").hidden = used.length < 2;
  byId("unmoved").hidden = moves.length > 0;
  byId("more-moved").hidden = moves.length <= MOST_MOVES;
  byId("more-moved").textContent = allMoves ? "Show fewer" : `Show all ${moves.length}`;
  byId("moved").replaceChildren();
  for (const move of allMoves ? moves : moves.slice(0, MOST_MOVES)) {
    const link = append(append(byId("moved"), "li"), "button", { onclick: () => goTo(deck[move.v]) });
    link.style.setProperty("--moved", move.strength);
    append(link, "b").append(isolated(variables[move.v].name));
    append(link, "span").append(...wordsForMove(move));
  }
}

/** A measurement's mean, or its deviation if that changed more; or the state that gained most. */
function wordsForMove({ v, before, after }) {
  if (page.cards[v].plotted && before.distribution && after.distribution) {
    const [from, to] = [before.distribution, after.distribution];
    const key = Math.abs(to.mean - from.mean) >= Math.abs(to.sd - from.sd) ? "mean" : "sd";
    const spread = Math.min(to.sd, 30 * Math.abs(to[key] - from[key])); // so that the two differ
    return [`${key} ${rounded(from[key], spread)} → ${rounded(to[key], spread)}`];
  }
  const gains = after.probabilities.map((p, k) => p - before.probabilities[k]);
  const state = gains.indexOf(Math.max(...gains));
  const [from, to] = [before, after].map(({ probabilities }) => percent(probabilities[state]));
  return [isolated(page.cards[v].labels[state]), `: ${from} → ${to}`];
}

function unfoldPanel(unfolded) {
  byId("unfold").ariaExpanded = unfolded;
  document.querySelector("aside").classList.toggle("unfolded", unfolded);
}

byId("unfold").onclick = () => unfoldPanel(byId("unfold").ariaExpanded !== "true");
byId("undo").onclick = undo;
byId("clear-all").onclick = () => changeCase(new Map());
byId("since").onchange = () => draw();
byId("more-moved").onclick = () => {
  allMoves = !allMoves;
  draw();
};
