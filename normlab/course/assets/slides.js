const selectAll = (selector, root = document) => [...root.querySelectorAll(selector)];
const sliderInputs = selectAll(".normlab-slider input");

for (const claim of selectAll(".claim")) {
  claim.removeAttribute("id"); // URL fragments are reserved for slide names
  claim.children[1].classList.add("fragment"); // the class votes before the verdict appears
}

// --- Layout ---

// A slide takes the screen's aspect ratio, between 16:9 and 4:3.
const SLIDE_WIDTH = 1280;
const getSlideHeight = () => Math.round(SLIDE_WIDTH * Math.min(Math.max(innerHeight / innerWidth, 9 / 16), 3 / 4));

// The width of an image's content under object-fit: contain, in slide pixels.
const getRenderedWidth = (image) =>
  Math.min(image.clientWidth, (image.clientHeight * image.naturalWidth) / image.naturalHeight);

// Puts text and controls beside the image, not below it, if they fit and the image gets larger.
function updateLayout() {
  const body = Reveal.getCurrentSlide().firstElementChild;
  const image = body.querySelector(".output > img:only-child, .normlab-slider:only-child img");
  if (!image) return;
  body.classList.remove("side-by-side");
  const stackedWidth = getRenderedWidth(image);
  body.classList.add("side-by-side");
  const fits = [body, ...selectAll(".text, .answer", body)].every(
    (box) => box.scrollHeight <= box.clientHeight + 8 && box.scrollWidth <= box.clientWidth);
  body.classList.toggle("side-by-side", fits && getRenderedWidth(image) > 1.05 * stackedWidth);
}

// --- Keyboard ---

// A focused slider handles the arrows, Home and End. Other keys, such as a clicker's, go to the deck.
addEventListener("keydown", ({ key, target }) => {
  if (sliderInputs.includes(target) && !/^(Arrow.*|Home|End|Tab|Shift)$/.test(key)) target.blur();
}, { capture: true });

// Some clickers send arrow keys, so a mouse click must not leave a slider focused.
for (const input of sliderInputs) {
  input.addEventListener("pointerup", () => input.blur());
  input.closest("label").addEventListener("click", (event) => {
    if (event.target !== input) event.preventDefault();
  });
}

// Restricts Tab to the current slide.
function restrictFocus() {
  for (const slide of Reveal.getSlides()) {
    slide.firstElementChild.inert = slide !== Reveal.getCurrentSlide();
  }
}

// By default, reveal.js shows all fragments of earlier slides when the presenter goes back.
function hideOtherAnswers() {
  for (const answer of selectAll("section:not(.present) .fragment")) {
    answer.classList.remove("visible", "current-fragment");
  }
}

// --- Speaker view ---
// It shows two previews of the deck in frames. reveal.js synchronizes their slide index with the
// main window; these messages synchronize the deck's URL and the slider values.

const deckUrl = location.href.split(/[?#]/)[0];
const mainWindow = parent !== window && parent.opener; // set only in a preview
const previews = new Set();

function setSliderValues(values) {
  sliderInputs.forEach((input, index) => {
    if (input.value === values[index]) return;
    input.value = values[index];
    input.dispatchEvent(new Event("input"));
  });
}

function sendSliderValues(targets) {
  const values = sliderInputs.map((input) => input.value);
  for (const target of targets) target.postMessage({ deckUrl, values }, "*");
}

for (const input of sliderInputs) {
  input.addEventListener("input", (event) => event.isTrusted && sendSliderValues(mainWindow ? [mainWindow] : previews));
}

if (mainWindow) {
  // A preview polls, because the main window can navigate to another deck at any time.
  setInterval(() => mainWindow.postMessage({ deckUrl }, "*"), 500);
  addEventListener("message", ({ source, data }) => {
    if (source !== mainWindow || !data?.deckUrl) return;
    if (data.deckUrl === deckUrl) return setSliderValues(data.values);
    location.replace(data.deckUrl + location.search + data.hash);
  });
} else {
  addEventListener("message", ({ source, data }) => {
    if (!data?.deckUrl || source.parent.opener !== window) return;
    if (data.deckUrl !== deckUrl) {
      source.postMessage({ deckUrl, hash: `#/${Reveal.getIndices().h}` }, "*");
    } else if (data.values) {
      setSliderValues(data.values);
      sendSliderValues([...previews].filter((preview) => preview !== source));
    } else if (!previews.has(source)) {
      previews.add(source);
      sendSliderValues([source]);
      Reveal.dispatchEvent({ type: "resumed" }); // makes the notes plugin send the current slide
    }
  });
}

Reveal.initialize({
  width: SLIDE_WIDTH, height: getSlideHeight(), margin: 0, center: false, hash: true, fragmentInURL: false,
  transition: "none", slideNumber: "c/t", controlsTutorial: false, scrollActivationWidth: null,
  pdfSeparateFragments: false, plugins: [RevealNotes],
}).then(() => {
  const onSlideChanged = () => (restrictFocus(), updateLayout());
  onSlideChanged();
  Reveal.on("beforeslidechange", hideOtherAnswers);
  Reveal.on("slidechanged", onSlideChanged);
  addEventListener("load", updateLayout);
  addEventListener("resize", () => (Reveal.configure({ height: getSlideHeight() }), updateLayout()));
});
