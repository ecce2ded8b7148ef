// Gives each exercise of a lesson an editor, and a Check button that sends its code to runner.py.
answerStore.ready.then(() => {
  const LOOP_WARNING_DELAY_MS = 5000;
  const checksJson = JSON.parse(document.getElementById("checks").textContent);
  const editors = [];
  let python = null;

  // Treat a colon as an opening bracket, whose closing character cannot be typed.
  const indentPlugin = new codeInput.plugins.Indent(true, 4, { ":": "\0", "(": ")", "[": "]", "{": "}" });
  codeInput.registerTemplate("python", new codeInput.templates.Prism(Prism, [indentPlugin]));

  const startPython = () => (python ??= new Python("runner"));

  function stopPython() {
    python?.terminate();
    python = null;
  }

  async function requestCheck(label, previousAnswers, code, feedback) {
    const worker = startPython();
    let timer;
    try {
      showFeedback(feedback, "Starting Python…");
      await worker.ready;
      showFeedback(feedback, "Running…");
      timer = setTimeout(showFeedback, LOOP_WARNING_DELAY_MS, feedback, "Still running. If it is an infinite loop, press Stop.");
      return await worker.call("check_answer", checksJson, label, previousAnswers, code);
    } catch (error) {
      if (error instanceof Python.TerminatedError) return { message: "Stopped." };
      if (python === worker) stopPython();
      return { status: "error", message: `Python failed. The next check restarts it.\n${error.message}` };
    } finally {
      clearTimeout(timer);
    }
  }

  function createEditor(placeholder, label, starterCode) {
    const editor = document.createElement("code-input");
    const attributes = {
      language: "python",
      placeholder: " ",
      "aria-label": `Your answer to exercise ${label}`,
      autocapitalize: "off",
      autocomplete: "off",
      autocorrect: "off",
    };
    for (const [name, value] of Object.entries(attributes)) editor.setAttribute(name, value);
    placeholder.replaceWith(editor);
    const textarea = editor.querySelector("textarea");
    const loadAnswer = () => (editor.value = answerStore.get(label) ?? starterCode);
    textarea.addEventListener("input", () => answerStore.set(label, textarea.value === starterCode ? null : textarea.value));
    textarea.addEventListener("focus", startPython);
    answerStore.addEventListener("change", loadAnswer);
    loadAnswer();
    return editor;
  }

  function initializeExercise(exercise) {
    const { label } = exercise.dataset;
    const checkButton = exercise.querySelector(".check");
    const stopButton = exercise.querySelector(".stop");
    const resetButton = exercise.querySelector(".reset");
    const stdoutPane = exercise.querySelector(".stdout");
    const feedback = exercise.querySelector(".feedback");
    const placeholder = exercise.querySelector(".starter-code");
    const starterCode = placeholder.textContent;
    const previousEditors = [...editors];
    const editor = createEditor(placeholder, label, starterCode);
    editors.push(editor);

    async function checkAnswer() {
      if (!stopButton.hidden) return; // already running
      stopButton.hidden = false;
      stdoutPane.hidden = true;
      feedback.classList.remove("stale");
      const previousAnswers = previousEditors.map(({ value }) => value);
      const { status, message, stdout } = await requestCheck(label, previousAnswers, editor.value, feedback);
      if (document.activeElement === stopButton) checkButton.focus();
      stopButton.hidden = true;
      Object.assign(stdoutPane, { textContent: stdout ?? "", hidden: !stdout });
      showFeedback(feedback, message, status);
    }

    function resetAnswer() {
      if (editor.value === starterCode || !confirm(`Replace your answer to ${label} with the starter code?`)) return;
      answerStore.setAll([[label, null]]);
      showFeedback(feedback, "");
    }

    function handleShortcut(event) {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      event.stopPropagation(); // or the editor inserts a newline
      checkAnswer();
    }

    Object.assign(checkButton, { onclick: checkAnswer, disabled: false });
    Object.assign(resetButton, { onclick: resetAnswer, disabled: false });
    stopButton.onclick = stopPython;
    exercise.addEventListener("keydown", handleShortcut, { capture: true });
    exercise.addEventListener("input", () => feedback.classList.add("stale"));
  }

  for (const exercise of document.querySelectorAll(".exercise[data-label]")) initializeExercise(exercise);
});
