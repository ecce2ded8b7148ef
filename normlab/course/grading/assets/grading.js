// Grades submissions. One worker parses and grades them, and never runs a student's code. Each
// submission runs in a disposable worker, which receives the cases but not the expected outputs.
{
  const ANSWER_TIMEOUT_SECONDS = 5;
  const GRADER_TIMEOUT_SECONDS = 60;
  const MAX_FILE_MEGABYTES = 50;
  const MAX_CONCURRENCY = Math.min(4, navigator.hardwareConcurrency);
  const IGNORED_PATH = /(^|\/)(\.|__MACOSX\/|Thumbs\.db$|desktop\.ini$)/; // includes .ipynb_checkpoints

  const courseData = JSON.parse(document.getElementById("course-data").textContent);
  const root = document.querySelector(".grading");

  class TimeoutError extends Error {}

  // A Python worker that starts on demand, and restarts after a call fails or times out.
  class SupervisedPython {
    #python = null;
    #lastCall = Promise.resolve();

    constructor(bundleName, timeoutSeconds, initialize = null) {
      Object.assign(this, { bundleName, timeoutSeconds, initialize });
    }

    async start() {
      if (this.#python) return;
      const python = new Python(this.bundleName);
      await python.ready;
      await this.initialize?.(python);
      this.#python = python;
    }

    // Calls are serialized, so that each has its own timeout and fails independently.
    call(entryPoint, ...args) {
      const result = this.#lastCall.then(() => this.#callWithTimeout(entryPoint, args));
      this.#lastCall = result.catch(() => this.terminate());
      return result;
    }

    terminate(reason) {
      this.#python?.terminate(reason);
      this.#python = null;
    }

    async #callWithTimeout(entryPoint, args) {
      await this.start();
      const error = new TimeoutError(`It was stopped after ${this.timeoutSeconds} seconds.`);
      const timer = setTimeout(() => this.terminate(error), 1000 * this.timeoutSeconds);
      return this.#python.call(entryPoint, ...args).finally(() => clearTimeout(timer));
    }
  }

  const loadExercises = (python) => python.call("load_exercises", courseData.checks, courseData.starter_code);
  const grader = new SupervisedPython("grader", GRADER_TIMEOUT_SECONDS, loadExercises);
  const gradebook = new GradebookView(root, (...args) => grader.call("build_gradebook", ...args));

  function addFileNote(path, text) {
    root.querySelector(".file-notes").append(createElement("li", {}, createElement("b", {}, path), `: ${text}`));
  }

  async function runAnswer(runner, { task, function_name, dependencies, code }) {
    if (!task) return null;
    await runner.start(); // a failure to start is not the student's error
    return runner.call("run_answer", task, function_name, dependencies, code).catch((error) => ({
      status: error instanceof TimeoutError ? "timeout" : "error",
      message: error.message,
    }));
  }

  async function gradeAnswers(answers) {
    const runner = new SupervisedPython("runner", ANSWER_TIMEOUT_SECONDS);
    const grades = {};
    try {
      for (const [label, answer] of Object.entries(answers)) {
        const runResult = await runAnswer(runner, answer);
        // If `runResult` crashes the grader, null is graded as an error.
        grades[label] = await grader.call("grade_answer", label, runResult).catch(() => grader.call("grade_answer", label, null));
      }
    } finally {
      runner.terminate();
    }
    return grades;
  }

  function readAsBase64(file) {
    return new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
      reader.onerror = () => reject(reader.error);
      reader.readAsDataURL(file);
    });
  }

  const pathsByContent = new Map(); // to detect duplicate submissions

  async function gradeFile(path, file) {
    if (file.size > MAX_FILE_MEGABYTES * 1e6) throw new Error(`It is larger than ${MAX_FILE_MEGABYTES} MB.`);
    const submission = await grader.call("read_submission", path, await readAsBase64(file));
    if (submission.error) throw new Error(submission.error);
    const content = JSON.stringify(submission);
    if (pathsByContent.has(content)) return addFileNote(path, `It is the same as ${pathsByContent.get(content)}, and counts once.`);
    pathsByContent.set(content, path);
    try {
      gradebook.addSubmission({ ...submission, file: path, grades: await gradeAnswers(submission.answers) });
    } catch (error) {
      pathsByContent.delete(content);
      throw error;
    }
    const { unknown_labels } = submission;
    if (unknown_labels.length) addFileNote(path, `It answers exercises that are not in this pack: ${unknown_labels.join(", ")}.`);
  }

  const queue = [];
  let fileCount = 0;
  let finishedCount = 0;
  let consumerCount = 0;

  function showProgress() {
    const status = root.querySelector("[role=status]");
    const isFinished = finishedCount === fileCount;
    Object.assign(root.querySelector("progress"), { max: fileCount, value: finishedCount, hidden: isFinished });
    root.querySelector(".save-csv").disabled = !isFinished; // the CSV would be incomplete
    if (!isFinished) return showFeedback(status, `Grading: ${finishedCount} of ${formatCount(fileCount, "file")} done…`);
    const skippedCount = fileCount - gradebook.submissionCount;
    showFeedback(status, `Graded ${formatCount(gradebook.submissionCount, "file")}.${skippedCount ? ` Skipped: ${skippedCount}.` : ""}`);
  }

  async function consumeQueue() {
    consumerCount++;
    while (queue.length) {
      const [path, file] = queue.shift();
      await gradeFile(path, file).catch((error) => addFileNote(path, `Not graded. ${error.message}`));
      await gradebook.render().catch((error) => addFileNote(path, error.message));
      finishedCount++;
      showProgress();
    }
    consumerCount--;
  }

  // `files` holds [path, File] pairs.
  function enqueueFiles(files) {
    const accepted = files.filter(([path]) => !IGNORED_PATH.test(path));
    queue.push(...accepted);
    fileCount += accepted.length;
    showProgress();
    while (consumerCount < MAX_CONCURRENCY && queue.length) consumeQueue();
  }

  // Returns the [path, File] pairs under a dropped FileSystemEntry.
  async function listFiles(entry) {
    if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((resolve, reject) => entry.file(resolve, reject))]];
    const reader = entry.createReader();
    const files = [];
    while (true) {
      const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
      if (!batch.length) return files;
      for (const child of batch) files.push(...(await listFiles(child)));
    }
  }

  for (const input of root.querySelectorAll("[type=file]"))
    input.onchange = () => {
      enqueueFiles([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
      input.value = "";
    };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", async (event) => {
    event.preventDefault();
    const fileLists = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
      const entry = item.webkitGetAsEntry();
      const file = item.getAsFile();
      return entry?.isDirectory ? listFiles(entry) : [[file.name, file]];
    });
    enqueueFiles((await Promise.all(fileLists)).flat());
  });
  addEventListener("beforeunload", (event) => (consumerCount || gradebook.hasUnsavedChanges) && event.preventDefault());
}
