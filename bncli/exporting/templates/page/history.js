// The current case, its mirror in the address, and the cases before it.

let currentCase = new Map();
let typingIn = null; // the variable whose number box made the last change
const earlierCases = [];

/** Every change goes through here. The keys typed into one box count as one step. */
function changeCase(next, typedIn = null) {
  if (toFragment(next) === toFragment(currentCase)) return draw();
  const sameStep = typedIn !== null && typedIn === typingIn;
  if (!sameStep) earlierCases.push(currentCase);
  adopt(next, typedIn);
  writeAddress(sameStep ? "replaceState" : "pushState");
}

function undo() {
  if (!earlierCases.length) return;
  adopt(earlierCases.pop());
  writeAddress("pushState");
}

function adopt(next, typedIn = null) {
  [currentCase, typingIn] = [next, typedIn];
  document.documentElement.dataset.case = toFragment(next); // for a copy saved from the browser
  draw();
}

const addressOf = (entries) => `${location.href.split("#")[0]}#${toFragment(entries)}`;

function writeAddress(method) {
  try {
    history[method](null, "", addressOf(currentCase));
  } catch (error) {
    // Browsers refuse this in some frames, and after a hundred changes in a few seconds.
    if (error.name !== "SecurityError") throw error;
  }
}

function followAddress() {
  const saved = document.documentElement.dataset.case ?? "";
  const inAddress = () => fromFragment(location.href.includes("#") ? location.hash.slice(1) : saved);
  addEventListener("popstate", () => {
    if (toFragment(inAddress()) === toFragment(currentCase)) return;
    earlierCases.push(currentCase);
    adopt(inAddress());
  });
  addEventListener("pageshow", ({ persisted }) => persisted && draw());
  adopt(inAddress());
}
