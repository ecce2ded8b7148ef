// Persists a student's answers in the browser, and saves or loads them as one answer file.
// submissions.py describes the file's format.

// Maps each exercise label to its answer, and "name" to the student's name. It writes through to
// store.html, and fires "change" after any update that did not come from this page's editors.
const answerStore = new (class extends EventTarget {
  #entries = {};
  #pendingWrites = {}; // not yet acknowledged by the frame; sessionStorage keeps them over a reload
  #frame = createElement("iframe", { src: new URL("store.html", document.currentScript.src) });
  ready = new Promise((resolve) => this.addEventListener("change", resolve));
  isPersistent = true;

  constructor() {
    super();
    try {
      this.#pendingWrites = JSON.parse(sessionStorage.normlab ?? "{}");
    } catch {} // storage is disabled, which the frame reports
    addEventListener("message", ({ source, data }) => {
      if (source === this.#frame.contentWindow) this.#handleMessage(data);
    });
    this.#frame.style.display = "none";
    document.body.append(this.#frame);
    // A page restored from the back/forward cache has missed other pages' writes: reload the frame.
    addEventListener("pageshow", ({ persisted }) => persisted && (this.#frame.src += ""));
  }

  get answers() {
    const answers = Object.entries(this.#entries).filter(([key]) => key !== "name");
    return answers.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  }

  get(key) {
    return this.#entries[key] ?? null;
  }

  // A null `value` deletes the entry.
  set(key, value) {
    if (value === null) delete this.#entries[key];
    else this.#entries[key] = value;
    this.#pendingWrites[key] = value;
    this.#savePendingWrites();
    this.#frame.contentWindow.postMessage([key, value], "*");
  }

  setAll(entries) {
    for (const [key, value] of entries) this.set(key, value);
    this.dispatchEvent(new Event("change"));
  }

  #handleMessage({ stored, written, failed }) {
    if (written) {
      const [key, value] = written;
      if (this.#pendingWrites[key] === value) delete this.#pendingWrites[key];
      return this.#savePendingWrites();
    }
    if (failed) this.isPersistent = false;
    if (stored) {
      this.#entries = stored;
      for (const entry of Object.entries(this.#pendingWrites)) this.set(...entry);
    }
    this.dispatchEvent(new Event("change"));
  }

  #savePendingWrites() {
    try {
      sessionStorage.normlab = JSON.stringify(this.#pendingWrites);
    } catch {} // storage is disabled, which the frame reports
  }
})();

answerStore.ready.then(() => {
  const FORMAT_VERSION = 1;
  const MAX_FILE_BYTES = 2e6;
  const form = document.querySelector("form.answers-form");
  const { student: nameInput, file: fileInput, clear: clearButton } = form.elements;
  const showStatus = (message, status) => showFeedback(form.querySelector(".feedback"), message, status);
  const formatLabels = (answers) => answers.map(([label]) => label).join(", ");
  let hasUnsavedChanges = false;

  function renderForm() {
    nameInput.value = answerStore.get("name") ?? nameInput.value;
    if (!answerStore.isPersistent) showStatus("This browser is not storing your answers. Save them before you leave this page.", "wrong");
  }

  function saveAnswerFile(event) {
    event.preventDefault();
    const name = nameInput.value.trim();
    const { answers } = answerStore;
    if (!answers.length) return showStatus("There are no answers to save yet.");
    const content = { normlab: "answers", format: FORMAT_VERSION, name, answers: Object.fromEntries(answers) };
    const stem = ["answers", ...(name.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [])].join("-").slice(0, 60);
    downloadFile(`${stem}.json`, "application/json", JSON.stringify(content, null, 1));
    hasUnsavedChanges = false;
    const message = `Saved ${formatCount(answers.length, "answer")} to your downloads: ${formatLabels(answers)}.`;
    if (name) showStatus(message, "correct");
    else showStatus(`${message}\nThe file has no name in it. To submit it, type yours and save again.`);
  }

  async function parseAnswerFile(file) {
    const content = file.size <= MAX_FILE_BYTES && (await new Response(file).json().catch(() => null));
    if (content?.normlab === "answers" && content.format > FORMAT_VERSION)
      throw new Error(`${file.name} comes from a newer class pack. Load it there.`);
    const answers = Object.entries(content?.answers ?? {});
    const isValidAnswer = ([label, code]) => /^\d+\.\d+$/.test(label) && typeof code === "string";
    if (content?.normlab !== "answers" || typeof content.name !== "string" || !answers.every(isValidAnswer))
      throw new Error(`${file.name} is not a file that “Save all answers” made. Nothing has changed.`);
    return { name: content.name, answers };
  }

  function mergeAnswers({ name, answers }) {
    const conflicts = answers.filter(([label, code]) => (answerStore.get(label) ?? code) !== code);
    const question = `You have other answers here to ${formatLabels(conflicts)}. Replace them with the file's?\n\nCancel keeps yours, and loads the rest.`;
    const skipped = conflicts.length && !confirm(question) ? conflicts : [];
    const loaded = answers.filter((answer) => !skipped.includes(answer));
    // On a shared computer, the stored name may be the previous student's.
    const storedName = answerStore.get("name");
    const mergedName = skipped.length ? storedName || name : name || storedName;
    answerStore.setAll([...loaded, ["name", mergedName ?? ""]]);
    const note = skipped.length ? ` Kept your own for ${formatLabels(skipped)}.` : "";
    showStatus(`Loaded ${formatCount(loaded.length, "answer")}.${note}`, "correct");
  }

  function clearAnswers() {
    if (!confirm("Delete your name and your answers to all lessons from this browser? Save them first, if you want to keep them.")) return;
    nameInput.value = "";
    answerStore.setAll([...answerStore.answers, ["name"]].map(([key]) => [key, null]));
    showStatus("This browser stores no answers now.");
  }

  form.onsubmit = saveAnswerFile;
  nameInput.oninput = () => answerStore.set("name", nameInput.value);
  fileInput.onchange = async () => {
    await parseAnswerFile(fileInput.files[0]).then(mergeAnswers, (error) => showStatus(error.message, "wrong"));
    fileInput.value = ""; // so that choosing the same file fires "change" again
  };
  clearButton.onclick = clearAnswers;
  addEventListener("input", () => (hasUnsavedChanges = true));
  addEventListener("beforeunload", (event) => hasUnsavedChanges && !answerStore.isPersistent && event.preventDefault());
  answerStore.addEventListener("change", renderForm);
  renderForm();
});
