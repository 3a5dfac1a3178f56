// Mouse and fingers. One pointer drags the graph, two pinch, and the wheel zooms.

const DRAG = 5; // pixels that a click may slip
const DOUBLE_TAP = { pixels: 30, milliseconds: 400 };
const pointers = new Map();
const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
let dragged = false, touched = false, lastClick;

function placeOf({ clientX, clientY }) {
  const view = viewport.getBoundingClientRect();
  return [clientX - view.left, clientY - view.top];
}

function onPointerDown(event) {
  dragged = false;
  if (!showsGraph() || event.button || event.target.closest("input, select, #zoom, #overview, .unfolded")) return;
  pointers.set(event.pointerId, placeOf(event));
}

function onPointerMove(event) {
  const from = pointers.get(event.pointerId), to = from && placeOf(event);
  if (!from || (!dragged && apart(from, to) < DRAG)) return;
  dragged = true;
  pointers.set(event.pointerId, to);
  const other = [...pointers.values()].find((point) => point !== to);
  if (other) zoom(apart(to, other) / Math.max(1, apart(from, other)), ...other);
  else pan(to[0] - from[0], to[1] - from[1]);
}

function onWheel(event) {
  if (!showsGraph() || event.target.closest(".unfolded")) return;
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
  zoom(Math.exp(-Math.max(-200, Math.min(200, pixels)) / 500), ...placeOf(event));
}

/** Not every phone counts taps in `detail`. */
function isSecondClick(event) {
  if (event.detail !== 1 || !touched || !lastClick) return event.detail > 1;
  const soon = event.timeStamp - lastClick.timeStamp < DOUBLE_TAP.milliseconds;
  return soon && apart([event.x, event.y], [lastClick.x, lastClick.y]) < DOUBLE_TAP.pixels;
}

/** Stop the clicks that were not meant for what they hit. A key's click has no `detail`. */
function screenClick(event) {
  const { detail, target } = event, second = isSecondClick(event);
  if (detail && !second) lastClick = event;
  // The first click of two may have moved anything under the second.
  const repeatable = target === lastClick?.target && target.closest("#zoom, #finder, #undo");
  if (second && !repeatable) return event.stopPropagation();
  if (!detail || !showsGraph() || !viewport.contains(target)) return;
  // From afar nobody can tell the states apart, so a click on a card goes there.
  const far = camera.scale < AFAR && cardOf(target);
  if (dragged || far) event.stopPropagation();
  if (far && !dragged) goTo(far);
}

viewport.addEventListener("pointerdown", onPointerDown);
viewport.addEventListener("wheel", onWheel, { passive: false });
addEventListener("pointerdown", ({ pointerType }) => (touched = pointerType === "touch"));
addEventListener("pointermove", onPointerMove);
addEventListener("click", screenClick, { capture: true });
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, (event) => pointers.delete(event.pointerId));
}
