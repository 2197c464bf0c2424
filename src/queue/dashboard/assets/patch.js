// Makes the page like a fresh copy of itself, touching only what differs. The focus, the selection,
// open folds and the place in a log all belong to nodes, so nodes are kept wherever they can be.

const keyOf = (node) => node.dataset?.key ?? node.nodeName;

export function patch(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) return patchText(old, fresh.data);
  if (old.matches("details")) fresh.open = old.open;
  if (old.isEqualNode(fresh)) return;
  if (wouldLosePlace(old, fresh)) return old.classList.add("held");

  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  // A log is scrolled from its end, so new lines would push the reader's place away.
  const place = old.matches(".log") && isScrolledBack(old) ? old.scrollHeight + old.scrollTop : null;
  patchChildren(old, fresh);
  if (place !== null) old.scrollTop = place - old.scrollHeight;
}

function patchText(node, text) {
  let same = 0;
  while (same < node.length && node.data[same] === text[same]) same++;
  if (node.data !== text) node.replaceData(same, node.length - same, text.slice(same));
}

// Children are matched by key, so that a focused button never comes to stand for another row.
function patchChildren(old, fresh) {
  const unmatched = [...old.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const at = unmatched.findIndex((node) => keyOf(node) === keyOf(child));
    return [at < 0 ? null : unmatched.splice(at, 1)[0], child];
  });
  for (const node of unmatched) node.remove();
  let next = old.firstChild;
  for (const [kept, child] of pairs) {
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? child, next);
    if (kept) patch(kept, child);
  }
}

const isScrolledBack = (log) => log.scrollTop < -2;

function isInUse(node) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && selection.containsNode(node, true);
  return isSelected || node.querySelector(":focus-visible") !== null;
}

// Whether what is being read has moved out of a log's excerpt, or off the page of jobs.
function wouldLosePlace(old, fresh) {
  if (old.matches("figure.output")) {
    const log = old.querySelector(".log");
    const hasOnlyGrown = fresh.querySelector(".log").textContent.startsWith(log.textContent);
    return !hasOnlyGrown && (isScrolledBack(log) || isInUse(log));
  }
  if (old.matches(".results")) {
    const staying = new Set([...fresh.querySelectorAll("tr")].map(keyOf));
    return [...old.querySelectorAll("tr")].some((row) => !staying.has(keyOf(row)) && isInUse(row));
  }
  return false;
}
