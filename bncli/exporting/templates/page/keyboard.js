// What the keys do.

const PAN_STEP = 100;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOMS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };

/** Do what a key means, and say whether it meant anything. */
function pressed({ key, shiftKey, ctrlKey, metaKey, altKey, repeat, target }) {
  const arrow = ARROWS[key], card = cardOf(target), typing = target.matches("input, select");
  if (ctrlKey || metaKey || altKey) {
    if (key !== "z" || altKey || shiftKey || target === search) return false;
    undo();
  } else if (key === "Escape") endSearch();
  else if (target === search && key === "Enter") showMatch(match + (shiftKey ? -1 : 1));
  else if (target === search && key === "ArrowDown" && matches.length) goTo(matches[match]);
  else if (key === "/" && !target.matches("input")) search.focus();
  else if (typing) return false;
  else if (key === "Enter") return repeat; // held down, it would set and clear by turns
  else if (arrow?.[1] && card && !shiftKey) stepWithin(card, target, -arrow[1]);
  else if (!showsGraph() || target.closest("aside")) return false;
  else if (arrow) pan(PAN_STEP * arrow[0], PAN_STEP * arrow[1]);
  else if (ZOOMS[key]) zoom(ZOOMS[key]);
  else if (key === "0") fit();
  else return false;
  return true;
}

function stepWithin({ element }, from, step) {
  const stops = [...element.querySelectorAll("button.row")], at = stops.indexOf(from);
  const next = stops.at(at < 0 ? Math.min(step, 0) : (at + step) % stops.length);
  (next ?? element.querySelector("input")).focus();
}

addEventListener("keydown", (event) => {
  if (!byId("sharing").open && !event.isComposing && pressed(event)) event.preventDefault();
});
