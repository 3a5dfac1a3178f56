// The document. Names, labels and whatever the address holds enter it only as text.

document.body.replaceChildren(document.querySelector("template").content.cloneNode(true));

const byId = (id) => document.getElementById(id);
const board = byId("board"), viewport = document.querySelector("main");

function append(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function appendShape(parent, tag, attributes = {}) {
  const shape = parent.appendChild(document.createElementNS(byId("arcs").namespaceURI, tag));
  return setAttributes(shape, attributes);
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** A user's text, isolated so that Arabic or Hebrew cannot reorder what stands beside it. */
const isolated = (textContent) => Object.assign(document.createElement("bdi"), { textContent });

/** Touching only what has changed keeps a click quick among hundreds of cards. */
function update(element, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (element[name] !== value) element[name] = value;
  }
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
