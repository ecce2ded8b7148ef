// Enlarging figures, and printing. data-text-share is an image's smallest font size over its width.
{
  const DEFAULT_FONT_RATIO = 12 / 72 / 9; // 12 points in a figure 9 inches wide
  const PHONE_WIDTH = 375; // pixels
  const MIN_FONT_SIZE = 8.8; // pixels

  // Shows an image, or a slider with its controls, in a full-screen dialog.
  function enlargeFigure(figure) {
    const container = figure.parentElement;
    const previousFocus = document.activeElement;
    container.style.minHeight = `${container.offsetHeight}px`; // prevents a layout shift
    const dialog = document.createElement("dialog");
    dialog.className = "enlarged";
    dialog.innerHTML = '<form method="dialog"><button>✕ Close</button></form>';
    figure.replaceWith(dialog);
    dialog.append(figure);
    dialog.onclose = () => {
      dialog.replaceWith(figure);
      container.style.minHeight = "";
      previousFocus.focus({ preventScroll: true });
    };
    dialog.showModal();
  }

  // Each image gets a scroll pane and an Enlarge button. Clicking the image enlarges it too.
  for (const image of document.querySelectorAll(".output > img, .normlab-slider > img")) {
    const fontRatio = Number(image.dataset.textShare) || DEFAULT_FONT_RATIO;
    const pane = document.createElement("div");
    pane.className = fontRatio * PHONE_WIDTH < MIN_FONT_SIZE ? "scroll-pane wide" : "scroll-pane";
    pane.style.setProperty("--font-ratio", fontRatio);
    image.replaceWith(pane);
    pane.append(image);
    const figure = pane.closest(".normlab-slider") ?? pane;
    const toolbar = document.createElement("div");
    toolbar.className = "toolbar";
    toolbar.innerHTML = "<span>Swipe sideways for the rest.</span><button>Enlarge</button>";
    figure.after(toolbar);
    toolbar.lastChild.onclick = () => enlargeFigure(figure);
    image.onclick = () => (image.closest("dialog") ? image.closest("dialog").close() : enlargeFigure(figure));
  }

  // Print with the answers expanded, and in the light theme.
  addEventListener("beforeprint", () => {
    const collapsedAnswers = document.querySelectorAll("details.answer:not([open])");
    const theme = document.body.dataset.theme;
    document.querySelector(".enlarged")?.close();
    collapsedAnswers.forEach((answer) => (answer.open = true));
    document.body.dataset.theme = "light";
    const restorePage = () => {
      collapsedAnswers.forEach((answer) => (answer.open = false));
      document.body.dataset.theme = theme;
    };
    addEventListener("afterprint", restorePage, { once: true });
  });
}
