// A small map of the whole graph: what is observed, what moved, and which part is in view.

const overview = byId("overview"), OVERVIEW_SIDE = 190;
let overviewCards = [], overviewFrame;

function drawOverview() {
  const { corners, size: [width, height] } = page.layout, scale = OVERVIEW_SIDE / Math.max(width, height);
  setAttributes(overview, { viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale });
  overviewCards = page.cards.map(({ height }, v) =>
    appendShape(overview, "rect", { x: corners[v][0], y: corners[v][1], width: page.width, height }),
  );
  overviewFrame = appendShape(overview, "rect", { class: "frame" });
  overview.onpointerdown = overview.onpointermove = (event) => {
    if (event.type === "pointerdown") overview.setPointerCapture(event.pointerId);
    if (!overview.hasPointerCapture(event.pointerId)) return;
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(overview.getScreenCTM().inverse());
    lookAt(Math.max(0, Math.min(width, x)), Math.max(0, Math.min(height, y)));
  };
  new ResizeObserver(frameOverview).observe(viewport);
}

/** Also while it is not shown. */
const overviewHeight = () => overview.height.baseVal.value;

function markOverview(used, strengthOf) {
  const observed = new Set(used.map(({ v }) => v));
  overviewCards.forEach((shape, v) => {
    shape.classList.toggle("observed", observed.has(v));
    shape.style.setProperty("--moved", strengthOf.get(v) ?? 0);
  });
}

/** The map is needed only while part of the graph is out of view. */
function frameOverview() {
  const [x, y, width, height] = [-camera.x, -camera.y, viewport.clientWidth, viewport.clientHeight].map(
    (pixels) => pixels / camera.scale,
  );
  setAttributes(overviewFrame, { x, y, width, height });
  const [right, bottom] = page.layout.size;
  overview.classList.toggle("needless", x <= 0 && y <= 0 && x + width >= right && y + height >= bottom);
}
