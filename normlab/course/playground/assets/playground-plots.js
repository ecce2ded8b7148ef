// Renders the plots that plot.py builds, and reports the values that their handles are dragged to.
// A position is [x, y], from [0, 0] at the bottom left of a plot to [1, 1] at the top right.
"use strict";

const ARROW_DIRECTIONS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1]};

function createElement(tag, className = "", text = "") {
  const isSvg = ["svg", "path"].includes(tag);
  const element = document.createElementNS(`http://www.w3.org/${isSvg ? "2000/svg" : "1999/xhtml"}`, tag);
  if (className) element.setAttribute("class", className);
  element.textContent = text;
  return element;
}

// Gives `parent` one child per item. Existing children are reused, which preserves drags and focus.
function syncChildren(parent, items, create, update) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  items.forEach((item, index) => update(parent.children[index] ?? parent.appendChild(create(item)), item, index));
}

function setPosition(element, [x, y]) {
  element.style.left = `${100 * x}%`;
  element.style.bottom = `${100 * y}%`;
}

function createPlot() {
  const svg = createElement("svg");
  svg.setAttribute("role", "img");
  const textLayer = createElement("div");
  textLayer.setAttribute("aria-hidden", "true");
  const area = createElement("div", "area");
  area.append(svg, textLayer, createElement("div"));
  const figure = createElement("figure");
  figure.append(createElement("div", "y-label"), area, createElement("div", "x-label"));
  return figure;
}

function updatePlot(figure, plot, onDrag) {
  const [yLabel, area, xLabel] = figure.children;
  const [svg, textLayer, handleLayer] = area.children;
  [xLabel.textContent, yLabel.textContent] = plot.labels;
  area.style.aspectRatio = plot.aspect;
  svg.setAttribute("viewBox", `0 0 1000 ${1000 / plot.aspect}`);
  svg.setAttribute("aria-label", plot.alt);
  syncChildren(svg, plot.paths, () => createElement("path"), (path, {style, d}) => {
    if (path.getAttribute("class") !== style) path.setAttribute("class", style);
    if (path.getAttribute("d") !== d) path.setAttribute("d", d);
  });
  const texts = [
    ...plot.ticks[0].map(([x, text]) => ({position: [x, 0], text, style: "tick x"})),
    ...plot.ticks[1].map(([y, text]) => ({position: [0, y], text, style: "tick y"})),
    ...plot.texts,
  ];
  syncChildren(textLayer, texts, () => createElement("span"), (span, {position, text, style}) => {
    span.className = `text ${style}`;
    span.textContent = text;
    setPosition(span, position);
  });
  syncChildren(handleLayer, plot.handles, () => createHandle(area, onDrag), updateHandle);
}

function updateHandle(handle, {name, position, text, style, corner_values}) {
  const [x, y] = position.map((fraction) => Math.round(100 * fraction));
  handle.cornerValues = corner_values;
  handle.className = `handle ${style}`;
  handle.dataset.name = name;
  handle.firstChild.textContent = text;
  handle.setAttribute("aria-label", `${name}, ${x}% across and ${y}% up. Arrow keys move it.`);
  if (handle.dragOffset) return; // during a drag, the pointer is ahead of the frame
  handle.position = position;
  setPosition(handle, position);
}

function createHandle(area, onDrag) {
  const handle = createElement("div");
  handle.append(createElement("span"));
  handle.tabIndex = 0;
  handle.setAttribute("role", "application"); // so that a screen reader forwards the arrow keys

  function moveHandle(position) {
    handle.position = position.map((fraction) => Math.min(Math.max(fraction, 0), 1));
    setPosition(handle, handle.position);
    const [x, y] = handle.position;
    const [origin, right, top] = handle.cornerValues;
    onDrag(handle.dataset.name, origin.map((value, i) => value + x * (right[i] - value) + y * (top[i] - value)));
  }

  function getPointerPosition(event) {
    const bounds = area.getBoundingClientRect();
    return [(event.clientX - bounds.left) / bounds.width, (bounds.bottom - event.clientY) / bounds.height];
  }

  handle.onpointerdown = (event) => {
    handle.setPointerCapture(event.pointerId);
    handle.dragOffset = getPointerPosition(event).map((fraction, i) => handle.position[i] - fraction);
  };
  handle.onpointermove = (event) => {
    if (handle.dragOffset) moveHandle(getPointerPosition(event).map((fraction, i) => fraction + handle.dragOffset[i]));
  };
  handle.onlostpointercapture = () => (handle.dragOffset = null);
  handle.onkeydown = (event) => {
    const direction = ARROW_DIRECTIONS[event.key];
    if (!direction || event.altKey || event.metaKey) return;
    event.preventDefault();
    moveHandle(handle.position.map((fraction, i) => fraction + direction[i] * (event.shiftKey ? 0.1 : 0.02)));
  };
  return handle;
}
