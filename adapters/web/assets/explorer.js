// Copying, the search key, the lag, and live updates. Every page can be read without it.

/** The least time between two updates of a page, in milliseconds. */
const UPDATE_PAUSE = 1000;
/** The most. Coverage, the lag and failed transactions can change with no event in a page's feeds. */
const LONGEST_PAUSE = 10000;
const RETRY_PAUSE = 5000;
/** @type {[number, string][]} */
const UNITS = [[86400, "d"], [3600, "h"], [60, "min"]];

/** @type {EventSource[]} */
let sources = [];
let isPaused = false;
/** An update would lose the selection, so selected text pauses updates too. */
let isSelecting = false;
let timer = 0;

/** @param {string} selector */
function all(selector) {
  return [...document.querySelectorAll(selector)].filter((element) => element instanceof HTMLElement);
}

/** @param {string} text */
function say(text) {
  for (const toast of all("#toast")) {
    toast.textContent = text;
    setTimeout(() => toast.replaceChildren(), 1500);
  }
}

/** @param {string} text */
async function copy(text) {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // Plain HTTP beyond loopback has no clipboard API.
  const fill = (/** @type {ClipboardEvent} */ event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  if (!document.execCommand("copy")) throw new Error("the browser refused");
}

/** @param {"Live" | "Paused" | "Offline"} state */
function showState(state) {
  for (const button of all("[data-feed]")) {
    button.textContent = button.dataset.state = state;
    button.title = isPaused ? "Resume live updates" : isSelecting ? "Paused while text is selected" : "Pause live updates";
    button.hidden = false;
  }
}

const isHeld = () => isPaused || isSelecting;

/** Closes the feeds, and updates the page after `pause` if that is given. @param {number} [pause] */
function stop(pause) {
  for (const source of sources.splice(0)) source.close();
  clearTimeout(timer);
  if (pause !== undefined && !isHeld() && !document.hidden) timer = window.setTimeout(update, pause);
}

/** Waits for the first change after the rows that are shown. */
function listen() {
  stop(all("[data-feed]").length > 0 ? LONGEST_PAUSE : undefined);
  showState(isHeld() ? "Paused" : "Live");
  if (isHeld() || document.hidden) return;
  // A part with no feed has only the timer.
  sources = all("[data-feed]").flatMap(({ dataset: { feed } }) => (feed ? [new EventSource(feed)] : []));
  for (const source of sources) {
    source.addEventListener("message", () => stop(UPDATE_PAUSE));
    source.addEventListener("error", retry);
  }
}

function retry() {
  showState("Offline");
  stop(RETRY_PAUSE);
}

/** Takes the live parts from a new copy of the page, so rows are only ever made by the server. */
async function update() {
  const reply = await fetch(location.href).catch(() => null);
  const text = reply?.ok ? await reply.text().catch(() => null) : null;
  if (isHeld()) return;
  // What the page shows is gone, as when a fork is abandoned.
  if (reply?.status === 404) return location.reload();
  if (text === null) return retry();
  const page = new DOMParser().parseFromString(text, "text/html");
  for (const part of all("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh) continue;
    // Calls that the reader has folded or unfolded stay so.
    const folds = part.querySelectorAll("details");
    fresh.querySelectorAll("details").forEach((fold, index) => (fold.open = folds[index]?.open ?? fold.open));
    replace(part, fresh);
  }
  document.dispatchEvent(new Event("updated"));
  drawChart();
  listen();
}

/** @param {Element} control */
function purpose(control) {
  return control.getAttribute("href") ?? control.getAttribute("data-copy") ?? control.className;
}

/** Keeps the keyboard on the same link or button, or else in the same part. @param {HTMLElement} part @param {HTMLElement} fresh */
function replace(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  part.replaceWith(fresh);
  if (!focused) return;
  const same = all(`#${fresh.id} :is(a, button)`).find((control) => purpose(control) === purpose(focused));
  fresh.tabIndex = -1;
  if (same) same.hidden = false;
  (same ?? fresh).focus({ preventScroll: true });
}

/** The chart's code is loaded only by a page that has one, and runs once. */
function drawChart() {
  if (document.querySelector("[data-candles]")) void import("./chart.js");
}

document.addEventListener("click", (event) => {
  if (!(event.target instanceof HTMLElement)) return;
  const { copy: text, feed } = event.target.dataset;
  if (text) {
    // A button in a call's heading must not fold the call.
    event.preventDefault();
    copy(text).then(() => say("Copied"), () => say("The browser would not copy"));
  } else if (feed !== undefined) {
    isPaused = !isHeld();
    getSelection()?.removeAllRanges();
    listen();
  }
});

document.addEventListener("selectionchange", () => {
  const hasSelection = getSelection()?.isCollapsed === false;
  if (hasSelection === isSelecting) return;
  isSelecting = hasSelection;
  listen();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  document.getElementById("search")?.focus();
});

// A browser has only six connections to a server, so tabs in the background hold none.
document.addEventListener("visibilitychange", listen);

setInterval(() => {
  for (const lag of all("[data-since]")) {
    const seconds = Math.max(0, Date.now() / 1000 - Number(lag.dataset.since));
    const [size, unit] = UNITS.find(([least]) => seconds >= 2 * least) ?? [1, "s"];
    lag.textContent = `${Math.floor(seconds / size)} ${unit}`;
  }
}, 1000);

drawChart();
listen();
