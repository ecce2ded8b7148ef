{
  const USUAL_TEXT_SHARE = 12 / 72 / 9; // 12 points in 9 inches, for a picture that does not say
  const PHONE = 375, SMALLEST_TEXT = 8.8; // pixels

  // Shows a picture, or a slider with its controls, on the whole screen until it is closed.
  function enlarge(figure) {
    const place = figure.parentElement, opener = document.activeElement;
    place.style.minHeight = `${place.offsetHeight}px`; // or the page behind would jump
    const dialog = document.createElement("dialog");
    dialog.className = "enlarged";
    dialog.innerHTML = '<form method="dialog"><button>✕ Close</button></form>';
    figure.replaceWith(dialog);
    dialog.append(figure);
    dialog.onclose = () => {
      dialog.replaceWith(figure);
      place.style.minHeight = "";
      opener.focus({ preventScroll: true });
    };
    dialog.showModal();
  }

  // Each picture gets a pane to scroll in, and a button that enlarges it. So does a tap.
  for (const picture of document.querySelectorAll(".output > img, .normlab-slider > img")) {
    const share = Number(picture.dataset.textShare) || USUAL_TEXT_SHARE;
    const pane = document.createElement("div");
    pane.className = share * PHONE < SMALLEST_TEXT ? "pane wide" : "pane";
    pane.style.setProperty("--text-share", share);
    picture.replaceWith(pane);
    pane.append(picture);
    const figure = pane.closest(".normlab-slider") ?? pane;
    const tools = document.createElement("div");
    tools.className = "tools";
    tools.innerHTML = "<span>Swipe sideways for the rest.</span><button>Enlarge</button>";
    figure.after(tools);
    tools.lastChild.onclick = () => enlarge(figure);
    picture.onclick = () => (picture.closest("dialog") ? picture.closest("dialog").close() : enlarge(figure));
  }

  // On paper nobody can open an answer, and a dark page wastes ink.
  addEventListener("beforeprint", () => {
    const closed = document.querySelectorAll("details.answer:not([open])");
    const theme = document.body.dataset.theme;
    document.querySelector(".enlarged")?.close();
    closed.forEach((answer) => (answer.open = true));
    document.body.dataset.theme = "light";
    const restore = () => {
      closed.forEach((answer) => (answer.open = false));
      document.body.dataset.theme = theme;
    };
    addEventListener("afterprint", restore, { once: true });
  });
}
