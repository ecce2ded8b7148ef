// An answer opens and closes together with the result of the cell below it.
for (const result of document.querySelectorAll("details.result")) {
  const answer = result.parentElement.previousElementSibling.previousElementSibling;
  answer.addEventListener("toggle", () => (result.open = answer.open));
}

// A tap or Enter enlarges a picture. Another tap, or Esc, puts it back.
for (const picture of document.querySelectorAll(".output > img")) {
  const enlarge = () => {
    const dialog = document.body.appendChild(document.createElement("dialog"));
    dialog.className = "enlarged";
    dialog.append(Object.assign(new Image(), { src: picture.src, alt: picture.alt }));
    dialog.onclick = () => dialog.close();
    dialog.onkeydown = (event) => event.key === "Escape" && dialog.close(); // or Sphinx takes it
    dialog.onclose = () => dialog.remove();
    dialog.showModal();
  };
  picture.tabIndex = 0;
  picture.onclick = enlarge;
  picture.onkeydown = (event) => event.key === "Enter" && enlarge();
}

// On paper nobody can open an answer, and a dark page wastes ink.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("article details:is(:not([class]), .result):not([open])");
  const theme = document.body.dataset.theme;
  closed.forEach((answer) => (answer.open = true));
  document.body.dataset.theme = "light";
  const restore = () => {
    closed.forEach((answer) => (answer.open = false));
    document.body.dataset.theme = theme;
  };
  addEventListener("afterprint", restore, { once: true });
});
