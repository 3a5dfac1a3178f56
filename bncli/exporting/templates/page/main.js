// Everything that depends on the case is drawn here, from the case.

const MOST_ANIMATED = 60; // cards; more would stutter
const deck = variables.map((_, v) => new Card(v));

function draw() {
  const findings = findingsOf(currentCase), used = findings.filter(({ problem }) => !problem);
  const answer = used.length ? answerTo(used) : { beliefs: priors };
  const sinceLast = used.length > 1 && byId("since").selectedIndex === 0;
  const moves = movesBetween(sinceLast ? answerTo(used.slice(0, -1)).beliefs : priors, answer.beliefs, used);
  const findingOf = new Map(findings.map((finding) => [finding.v, finding]));
  const strengthOf = new Map(moves.map(({ v, strength }) => [v, strength]));
  deck.forEach((card, v) => card.show(findingOf.get(v), answer.beliefs[v], strengthOf.get(v)));
  markOverview(used, strengthOf);
  showObjections(findings);
  showAnswer(findingOf, answer);
  showFindings(findings);
  showProbability(used, answer);
  showMoves(moves, used, answer);
  // On a phone, a notice may just have made the panel grow over the box.
  if (typingIn !== null && !showsGraph()) document.activeElement.scrollIntoView({ block: "nearest" });
}

if (page.layout) {
  drawGraph();
  drawOverview();
}
followAddress();
openView();
document.body.classList.toggle("animated", deck.length <= MOST_ANIMATED);
