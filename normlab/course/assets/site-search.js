// The search page, and the highlighting of a result in its page. build/site.py writes the index.
{
  const VISIBLE_PASSAGES = 3; // per page; the rest are collapsed
  const CONTEXT_LENGTH = 90; // characters before a match in a snippet
  const WORD_START = "(?<![\\p{L}\\p{N}])";
  const WORD_END = "(?![\\p{L}\\p{N}])";
  const WORD_SEPARATOR = "[-‐‑_\\s]?";

  // Matches British and American spellings (-ise, -our, -re, -ll), and "min-max" for "minmax".
  const makeWordPattern = (word) =>
    [...word.matchAll(/(?<=\w\w[iy])([sz])|(?<=\w\w)(ou?r)|(?<=\w\wt)(er|re?)$|(?<=\we)(ll?)$|(y|ies)$|./giu)]
      .map(([character, sz, our, re, ll, ies]) =>
        sz ? "[sz]" : our ? "ou?r" : re ? "(?:er|re?)" : ll ? "ll?" : ies ? "(?:y|ies)"
        : character.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&"))
      .join("[-‐‑]?");

  // Matches a word or phrase with any inflection. A last word of 4 or more letters is also a prefix.
  function makeTermPattern(term) {
    const words = term.split(/[-‐‑_\s]+|(?<=[a-z]{2})(?=[A-Z])/).filter(Boolean);
    const lastWord = words.pop() ?? term;
    const stem = lastWord.replace(/(?<=\w{3})(ations?|ing|ed|(?<!i)es|(?<!s|ie)s|e)$/i, "");
    const suffix = lastWord.length < 3 ? "" : "(?:ations?|ing|e?d|e?s|e)?";
    const forms = [makeWordPattern(stem) + suffix + WORD_END];
    if (lastWord.length >= 4) forms.push(`${makeWordPattern(lastWord)}\\p{L}*`);
    return WORD_START + [...words.map(makeWordPattern), `(?:${forms.join("|")})`].join(WORD_SEPARATOR);
  }

  const compileTerms = (terms) => new RegExp(terms.map(makeTermPattern).join("|"), "giu");

  // Wraps each match in the text of `element` in a <mark>.
  function highlightMatches(element, pattern) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const textNodes = [];
    while (walker.nextNode()) textNodes.push(walker.currentNode);
    for (const node of textNodes.filter((node) => !node.parentElement.closest("math, script, textarea"))) {
      for (const match of [...node.data.matchAll(pattern)].reverse()) {
        const range = new Range();
        range.setStart(node, match.index);
        range.setEnd(node, match.index + match[0].length);
        range.surroundContents(document.createElement("mark"));
      }
    }
  }

  const makeElement = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };

  function extractSnippet(text, index) {
    const start = index > CONTEXT_LENGTH ? text.lastIndexOf(" ", index - CONTEXT_LENGTH) + 1 : 0;
    const end = (text + " ").indexOf(" ", Math.min(index + 2 * CONTEXT_LENGTH, text.length));
    return (start ? "… " : "") + text.slice(start, end) + (end < text.length ? " …" : "");
  }

  // Returns the passages that contain every word of the query or a synonym, best first.
  function findMatches(passages, phrasePattern, wordPatterns) {
    const matches = passages.flatMap(([id, heading, text, isAnswer]) => {
      const isInText = (pattern) => text.search(pattern) >= 0;
      const isExact = isInText(phrasePattern);
      const isInSection = wordPatterns.every((pattern) => isInText(pattern) || heading.search(pattern) >= 0);
      if (!isExact && !(isInSection && wordPatterns.some(isInText))) return [];
      const score = 4 * isExact + 2 * wordPatterns.every(isInText) + (text === heading) - isAnswer;
      return [{ id, heading, text, isAnswer, score }];
    });
    return matches.sort((a, b) => b.score - a.score);
  }

  function renderMatches(page, matches, terms) {
    const url = `${page}.html?${new URLSearchParams(terms.map((term) => ["mark", term]))}`;
    const pattern = compileTerms(terms);
    const items = matches.map(({ id, heading, text, isAnswer }) => {
      const item = makeElement("li", {}, makeElement("a", { href: `${url}#${id}` }, heading));
      if (isAnswer) {
        item.append(makeElement("i", {}, "Under a prediction. This link shows its answer."));
      } else {
        item.append(makeElement("span", {}, text === heading ? "" : extractSnippet(text, text.search(pattern))));
        highlightMatches(item, pattern);
      }
      return item;
    });
    const hiddenItems = items.splice(VISIBLE_PASSAGES);
    const summary = makeElement("summary", {}, `${hiddenItems.length} more`);
    const details = makeElement("details", {}, summary, makeElement("ul", {}, ...hiddenItems));
    return [makeElement("ul", {}, ...items), ...(hiddenItems.length ? [details] : [])];
  }

  const parameters = new URLSearchParams(location.search);

  // passages.js calls this with the index.
  window.showResults = (passagesByPage, synonyms) => {
    const query = (parameters.get("q") ?? "").replace(/["“”]|\(\)/g, "").trim();
    for (const input of document.querySelectorAll("input[name=q]")) input.value = query;
    if (!query) return;
    const findSynonyms = (word) =>
      Object.entries(synonyms).find(([name]) => name.toLowerCase() === word.toLowerCase())?.[1] ?? [];
    const termsByWord = query.split(/\s+/).map((word) => [word, ...findSynonyms(word)]);
    const terms = [...new Set([query, ...termsByWord.flat()])];
    const phrasePattern = compileTerms([query]);
    const wordPatterns = termsByWord.map(compileTerms);
    const isLesson = ({ page }) => /^\d/.test(page);
    const results = Object.entries(passagesByPage)
      .map(([page, passages]) => ({ page, title: passages[0]?.[1], matches: findMatches(passages, phrasePattern, wordPatterns) }))
      .filter(({ matches }) => matches.length)
      .sort((a, b) => b.matches[0].score - a.matches[0].score || isLesson(b) - isLesson(a) || b.matches.length - a.matches.length);
    const pageCount = results.length === 1 ? "1 page" : `${results.length} pages`;
    document.querySelector("#search-results").append(
      makeElement("p", { role: "status" }, results.length ? `Found on ${pageCount}.` : "Nothing found. Try fewer words."),
      ...results.flatMap(({ page, title, matches }) => [makeElement("h2", {}, title), ...renderMatches(page, matches, terms)]),
    );
  };

  // Expands and scrolls to the target of the URL fragment. The images above it must have loaded.
  function revealTarget(terms) {
    const target = document.querySelector("article :target");
    if (!target || !(terms.length || target.closest("details"))) return;
    for (let ancestor = target; (ancestor = ancestor.parentElement.closest("details")); ) ancestor.open = true;
    if (terms.length) highlightMatches(target, compileTerms(terms));
    (target.querySelector("mark") ?? target).scrollIntoView({ block: "center", behavior: "instant" });
  }
  addEventListener("load", () => revealTarget(parameters.getAll("mark")));
  addEventListener("hashchange", () => revealTarget([]));
}
