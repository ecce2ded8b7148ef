// Renders the gradebook that gradebook.py builds. Students' text is never inserted as markup.
class GradebookView {
  static #SYMBOLS = {
    correct: "✓",
    wrong: "✗",
    error: "!",
    timeout: "∞",
    "not attempted": "–",
    "needs Jupyter": "?",
  };
  #root;
  #buildGradebook;
  #checkboxes;
  #submissions = [];
  #selectedLabels = null; // null until the teacher selects exercises
  #csv = "";
  hasUnsavedChanges = false;

  constructor(root, buildGradebook) {
    this.#root = root;
    this.#buildGradebook = buildGradebook;
    this.#checkboxes = [...root.querySelectorAll(".exercise-filter input")];
    root.querySelector(".exercise-filter").onchange = () => {
      this.#selectedLabels = this.#checkboxes.filter(({ checked }) => checked).map(({ value }) => value);
      this.render();
    };
    root.querySelector(".save-csv").onclick = async () => {
      await this.render();
      downloadFile("grades.csv", "text/csv", this.#csv);
      this.hasUnsavedChanges = false;
    };
  }

  get submissionCount() {
    return this.#submissions.length;
  }

  addSubmission(submission) {
    // A row can merge several submissions, so each grade records its source.
    for (const grade of Object.values(submission.grades)) grade.submissionIndex = this.submissionCount;
    this.#submissions.push(submission);
    this.hasUnsavedChanges = true;
  }

  async render() {
    if (!this.submissionCount) return;
    const gradebook = await this.#buildGradebook(this.#submissions.map(GradebookView.#summarizeSubmission), this.#selectedLabels);
    const headers = ["Student", "Total", ...gradebook.labels].map((text) => createElement("th", { scope: "col" }, text));
    const counts = gradebook.correct_counts.map((count) => createElement("td", {}, `${count}`));
    const footer = [createElement("th", { scope: "row" }, "Correct"), createElement("td"), ...counts];
    this.#root.querySelector("table").replaceChildren(
      createElement("thead", {}, createElement("tr", {}, ...headers)),
      createElement("tbody", {}, ...gradebook.rows.map((row) => this.#renderRow(row, gradebook))),
      createElement("tfoot", {}, createElement("tr", {}, ...footer)),
    );
    const mistakes = gradebook.mistakes.map(([label, diagnosis, count]) =>
      createElement("li", {}, createElement("b", {}, `${label}, ${formatCount(count, "student")}: `), diagnosis),
    );
    this.#root.querySelector(".mistakes").replaceChildren(...mistakes);
    if (!this.#selectedLabels) for (const checkbox of this.#checkboxes) checkbox.checked = gradebook.labels.includes(checkbox.value);
    this.#root.querySelector(".results").hidden = false;
    this.#csv = gradebook.csv;
  }

  // Omits the code and the messages, which can be long and are not needed for the totals.
  static #summarizeSubmission({ name, file, is_notebook, grades }) {
    const entries = Object.entries(grades).map(([label, grade]) => [label, { ...grade, message: "" }]);
    return { name, file, is_notebook, grades: Object.fromEntries(entries) };
  }

  #renderRow(row, gradebook) {
    const files = row.files.join(", ");
    const nameCell = createElement("th", { scope: "row", title: files }, createElement("bdi", {}, row.name));
    if (row.has_duplicate_name) nameCell.append(createElement("small", {}, `Duplicate name: ${files}`));
    const total = `${row.total} / ${gradebook.max_total}${row.ungraded_count ? " + ?" : ""}`;
    const gradeCells = gradebook.labels.map((label) => createElement("td", {}, this.#renderGrade(label, row.grades[label])));
    return createElement("tr", {}, nameCell, createElement("td", {}, total), ...gradeCells);
  }

  #renderGrade(label, grade) {
    if (!grade) return GradebookView.#SYMBOLS["not attempted"];
    const title = grade.status === "needs Jupyter" ? "grade manually" : grade.status;
    const onclick = () => this.#showAnswer(label, this.#submissions[grade.submissionIndex]);
    const properties = { type: "button", title, ariaLabel: `${label}: ${title}`, onclick };
    const button = createElement("button", properties, GradebookView.#SYMBOLS[grade.status]);
    button.dataset.status = grade.status;
    return button;
  }

  #showAnswer(label, { name, file, answers, grades }) {
    const { dependencies, code } = answers[label];
    const dialog = this.#root.querySelector("dialog");
    dialog.querySelector("#answer-title").textContent = `${label} by ${name} (${file})`;
    showFeedback(dialog.querySelector(".feedback"), grades[label].message, grades[label].status);
    dialog.querySelector("pre").textContent = dependencies ? `${code}\n\n# From earlier answers:\n${dependencies}` : code;
    dialog.onkeydown = (event) => event.stopPropagation(); // or Sphinx intercepts Escape
    dialog.showModal();
  }
}
