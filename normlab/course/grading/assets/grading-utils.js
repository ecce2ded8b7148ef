// DOM and formatting helpers for the exercises and the grading page.

// String children become text nodes, never markup.
function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function downloadFile(fileName, mimeType, text) {
  const href = URL.createObjectURL(new Blob([text], { type: mimeType }));
  createElement("a", { href, download: fileName }).click();
}

// `status` selects the element's color.
function showFeedback(element, message, status = "") {
  element.textContent = message;
  element.dataset.status = status;
}

function formatCount(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
