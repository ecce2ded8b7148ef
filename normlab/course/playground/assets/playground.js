// Sends the student's input to Python, and renders the frame that it returns (see frames.py).
"use strict";

const STORAGE_KEY = "normlab challenges";

const $ = (selector) => document.querySelector(selector);
const config = JSON.parse($("#config").textContent);
const solvedChallenges = loadSolvedChallenges();
let currentFrame;
let fragment = location.hash.slice(1); // the state to which the next request applies its changes
let pendingChanges = null; // a newer value replaces an older one, so that requests never queue
let isBusy = true; // while Python loads, or computes a frame
let navigationCount = 0; // a response to a request from before the last navigation is discarded
let playback = null; // {progress, lastTime} while playing
let pendingAnnouncement = ""; // newly solved challenges, for screen readers
let resumeTimer; // requests the next frame after an unfinished one
let idleTimer; // calls publishState once frames stop arriving

// Session storage lasts as long as the tab, so the next student at this computer starts afresh.
function loadSolvedChallenges() {
  try {
    return new Set(sessionStorage.getItem(STORAGE_KEY)?.split(","));
  } catch {
    return new Set(); // storage is disabled
  }
}

function saveSolvedChallenges() {
  try {
    sessionStorage.setItem(STORAGE_KEY, [...solvedChallenges].join());
  } catch {
    // Storage is disabled, so they last until the page is reloaded.
  }
}

// Requests to Python

function requestFrame(changes = {}) {
  clearTimeout(resumeTimer);
  pendingChanges = {...pendingChanges, ...changes};
  document.body.setAttribute("aria-busy", "true");
  if (!isBusy) processChanges();
}

async function processChanges() {
  isBusy = true;
  while (pendingChanges) {
    const changes = pendingChanges;
    const navigationAtRequest = navigationCount;
    pendingChanges = null;
    const response = await python.call("compute_frame", fragment, changes)
      .catch((error) => ({error: `Python failed: ${error.message.trim().split("\n").pop()}`}));
    if (navigationAtRequest !== navigationCount) continue;
    if (response.error) handleError(response.error, changes);
    else handleFrame(response, changes);
  }
  isBusy = false;
  document.body.setAttribute("aria-busy", !currentFrame.finished);
}

function handleFrame(frame, changes) {
  const isUserInput = Object.keys(changes).length > 0;
  if (changes.paste) $("#paste").close();
  if (isUserInput) $("#error").hidden = true;
  acceptFrame(frame);
  // Training resumes after a delay, so that the next event of a drag does not wait for it.
  if (!frame.finished && !pendingChanges) resumeTimer = setTimeout(requestFrame, isUserInput ? 120 : 0);
}

function handleError(message, changes) {
  pausePlayback();
  if (changes.paste) return showError($("#paste .error"), message);
  const isUrlError = document.body.classList.contains("loading");
  showError($("#error"), isUrlError ? `${message} Showing the scene's defaults.` : message);
  acceptFrame(currentFrame);
}

function acceptFrame(frame) {
  fragment = frame.fragment;
  document.body.classList.remove("loading");
  renderFrame(frame);
}

function showError(element, message) {
  element.textContent = message;
  element.hidden = false;
}

// Each scene's initial frame was computed when the pack was built, so it renders without Python.
function handleNavigation() {
  fragment = location.hash.slice(1);
  const name = new URLSearchParams(fragment).get("scene");
  const initialFrame = config.scenes[Object.hasOwn(config.scenes, name) ? name : $("nav a").dataset.scene].initial_frame;
  navigationCount += 1;
  clearTimeout(resumeTimer);
  pendingChanges = null;
  pausePlayback();
  $("#error").hidden = true;
  renderFrame(initialFrame);
  const isInitial = ["", initialFrame.fragment].includes(fragment);
  document.body.classList.toggle("loading", !isInitial);
  if (!isInitial) requestFrame();
  else if (!isBusy) document.body.setAttribute("aria-busy", "false");
}

// Rendering

function renderFrame(frame) {
  if (frame.scene !== currentFrame?.scene) renderScene(frame.scene);
  currentFrame = frame;
  renderPanels($("#main-plots"), frame.panels.map((panel) => ({...panel, plots: panel.plots.slice(0, 1)})));
  renderPanels($("#detail-plots"), frame.panels.map(({scaler, plots}) => ({scaler, headline: "", plots: plots.slice(1)})));
  // A point control has no kind, since it is a handle in a plot.
  syncChildren($("#controls"), frame.controls.filter(({kind}) => kind), createControl, updateControl);
  syncChildren($("#legend"), frame.legend, createLegendEntry, updateLegendEntry);
  $("#summary").textContent = frame.summary;
  $("#description").textContent = frame.description;
  $("#restore-data").hidden = !frame.pasted;
  $("#challenges").hidden = frame.pasted;
  $("#copy-status").textContent = "";
  $("#reset").href = makeSceneUrl(frame.scene);
  for (const tab of $("nav").children) tab.href = makeSceneUrl(tab.dataset.scene);
  renderChallenges(frame);
  clearTimeout(idleTimer);
  idleTimer = setTimeout(publishState, 300);
}

// The URL retains pasted data, even before Python has parsed it.
function makeSceneUrl(sceneName) {
  const pasted = [...new URLSearchParams(fragment)].filter(([name]) => ["decimal", "data"].includes(name));
  return `#${new URLSearchParams([["scene", sceneName], ...pasted])}`;
}

// Debounced: browsers rate-limit replaceState, and a screen reader needs a pause to speak.
function publishState() {
  if (document.body.classList.contains("loading")) return;
  if ($("#error").hidden && fragment) history.replaceState(null, "", `#${fragment}`);
  $("#announcement").textContent = pendingAnnouncement + currentFrame.summary;
  pendingAnnouncement = "";
}

function renderScene(name) {
  const scene = config.scenes[name];
  document.title = `${scene.title} - Playground`;
  $("#question").textContent = scene.question;
  $("#guide").textContent = scene.guide;
  for (const tab of $("nav").children) tab.setAttribute("aria-current", tab.dataset.scene === name && "page");
  for (const selector of ["#controls", "#main-plots", "#detail-plots"]) $(selector).replaceChildren();
  $("#challenges ol").replaceChildren(...scene.challenges.map(([task, explanation]) => {
    const item = createElement("li", "", task);
    item.append(createElement("span", "visually-hidden feedback", " Solved."), createElement("span", "feedback", explanation));
    return item;
  }));
  const links = scene.lessons.map(([href, title]) => Object.assign(createElement("a", "", title), {href}));
  $("#lessons").replaceChildren(...links.flatMap((link, index) => [index ? " · " : "Read more: ", link]));
}

function renderPanels(container, panels) {
  syncChildren(container, panels, createPanel, (section, {scaler, headline, plots}) => {
    const [heading, figures] = section.children;
    section.dataset.scaler = scaler;
    heading.firstChild.textContent = config.scaler_labels[scaler].replace(/^./, (letter) => letter.toUpperCase());
    heading.lastChild.textContent = headline;
    syncChildren(figures, plots, createPlot, (figure, plot) =>
      updatePlot(figure, plot, (name, value) => requestFrame({[name]: value})));
  });
}

function createPanel() {
  const heading = createElement("h2");
  heading.append(createElement("b"), " ", createElement("span"));
  const section = createElement("section");
  section.append(heading, createElement("div", "plots"));
  return section;
}

function createLegendEntry() {
  const svg = createElement("svg");
  svg.setAttribute("viewBox", "-15 -15 30 30");
  svg.append(createElement("path"));
  const entry = createElement("span");
  entry.append(svg, createElement("span"));
  return entry;
}

function updateLegendEntry(entry, [className, marker], label) {
  entry.querySelector("path").setAttribute("d", `M0,0${marker}`);
  entry.querySelector("path").setAttribute("class", `marker class${label}`);
  entry.lastChild.textContent = className;
}

function renderChallenges(frame) {
  [...$("#challenges ol").children].forEach((item, index) => {
    const key = `${frame.scene} ${index}`;
    if (frame.solved[index] && !solvedChallenges.has(key)) {
      solvedChallenges.add(key);
      saveSolvedChallenges();
      pendingAnnouncement += `Challenge ${index + 1} solved. ${item.lastChild.textContent} `;
      $("#toast").textContent = `✓ Challenge ${index + 1} solved`;
      $("#toast").animate({opacity: [1, 1, 1, 0]}, 4000);
    }
    item.classList.toggle("solved", solvedChallenges.has(key));
  });
}

// Controls

function createControl(control) {
  const element = control.kind === "choice" ? createChoice(control) : createSlider(control);
  if (control.hint) element.append(createElement("small", "", control.hint));
  return element;
}

function createChoice({name, options}) {
  const fieldset = createElement("fieldset", "choice");
  fieldset.append(createElement("legend"), ...options.map((value) => {
    const input = Object.assign(createElement("input"), {type: "radio", name, value});
    input.oninput = () => requestFrame({[name]: value});
    const label = createElement("label");
    if (name === "scaler") label.dataset.scaler = value;
    label.append(input, createElement("span", "", name === "scaler" ? config.scaler_labels[value] : value));
    return label;
  }));
  return fieldset;
}

function createSlider({name, max}) {
  const input = Object.assign(createElement("input"), {type: "range", id: `slider-${name}`, name, max});
  input.oninput = () => {
    if (input === getPlaybackSlider()) pausePlayback();
    requestFrame({[name]: input.valueAsNumber});
  };
  const container = createElement("div", "slider");
  container.append(Object.assign(createElement("label"), {htmlFor: input.id}), createElement("b"), input);
  return container;
}

function updateControl(element, {name, kind, label, value, text, enabled}) {
  element.hidden = !enabled;
  element.firstChild.textContent = label;
  if (pendingChanges && name in pendingChanges) return; // the input is newer than the frame
  for (const input of element.querySelectorAll("input")) {
    if (kind === "choice") input.checked = input.value === value;
    else {
      input.value = value;
      input.setAttribute("aria-valuetext", text);
      element.querySelector("b").textContent = text;
    }
  }
}

// Playback

function getPlaybackSlider() {
  return $(`#slider-${config.scenes[currentFrame.scene].playback.slider}`);
}

function seekTo(index) {
  const slider = getPlaybackSlider();
  if (index === slider.valueAsNumber) return;
  slider.value = index;
  requestFrame({[slider.name]: index});
}

function startPlayback() {
  const {seconds, exponent} = config.scenes[currentFrame.scene].playback;
  const max = Number(getPlaybackSlider().max);
  const state = {progress: ((getPlaybackSlider().valueAsNumber % max) / max) ** (1 / exponent)};
  playback = state;
  $("#play").textContent = "Pause";
  requestAnimationFrame(function advancePlayback(time) {
    if (playback !== state) return;
    // Time counts only once Python is ready, and is capped to skip a period in a hidden tab.
    const elapsedSeconds = Math.min(time - (state.lastTime ?? time), 200) / 1000;
    if (!$("#python-status").textContent) state.progress += elapsedSeconds / seconds;
    state.lastTime = time;
    seekTo(Math.round(max * Math.min(state.progress, 1) ** exponent));
    if (state.progress < 1) requestAnimationFrame(advancePlayback);
    else pausePlayback();
  });
}

function pausePlayback() {
  playback = null;
  $("#play").textContent = "Play";
}

// Event handlers

$("#play").onclick = () => (playback ? pausePlayback() : startPlayback());
$("#step").onclick = () => {
  pausePlayback();
  const slider = getPlaybackSlider();
  seekTo((slider.valueAsNumber + 1) % (Number(slider.max) + 1));
};
$("#enlarge").onclick = ({target}) => {
  target.textContent = document.body.classList.toggle("enlarged") ? "Put them side by side" : "Enlarge the pictures";
};
$("#open-paste").onclick = () => {
  pausePlayback();
  $("#paste .error").hidden = true;
  $("#paste").showModal();
};
$("#cancel-paste").onclick = () => $("#paste").close();
$("#paste form").onsubmit = (event) => {
  event.preventDefault();
  requestFrame({paste: Object.fromEntries(new FormData(event.target))});
};
$("#restore-data").onclick = () => {
  requestFrame({paste: null});
  $("#open-paste").focus();
};
$("#copy-link").onclick = async () => {
  publishState();
  try {
    await navigator.clipboard.writeText(location.href);
    $("#copy-status").textContent = "Copied.";
  } catch {
    $("#copy-status").textContent = "Copy it from the address bar.";
  }
};
// A link to the current URL fires no hashchange, although the state may be newer than the URL.
for (const link of document.querySelectorAll("nav a, #reset")) {
  link.addEventListener("click", () => link.href === location.href && handleNavigation());
}
addEventListener("hashchange", handleNavigation);

handleNavigation();
const python = new Python("playground");
python.call("register_datasets", config.datasets).then(() => {
  $("#python-status").textContent = "";
  processChanges();
}, (error) => {
  $("#python-status").textContent = "Python is not running";
  showError($("#error"), `Only each scene's initial plots are available. ${error.message}`);
});
