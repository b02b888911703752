// Draws a page's candles and their volume from the API, and gets older ones as the chart is dragged.

import { CandlestickSeries, HistogramSeries, createChart } from "./lightweight-charts.mjs";

/** @typedef {import("lightweight-charts").UTCTimestamp} Time */
/** @typedef {Record<"open" | "high" | "low" | "close", number | null> & { start_time: Time, quote_tokens: string | null }} Candle */
/** @typedef {{ time: Time, price: Record<"open" | "high" | "low" | "close", number> | null, volume: number }} Bar */

const CANDLES_AT_ONCE = 300;

const box = /** @type {HTMLElement} */ (document.querySelector("[data-candles]"));
const legend = /** @type {HTMLElement} */ (document.querySelector(".legend"));
const { candles: url = "", baseScale, quoteScale } = box.dataset;
const digits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 6 });

const chart = createChart(box, {
  autoSize: true,
  // The logo needs an inline style. The page's foot has the attribution.
  layout: { attributionLogo: false, background: { color: "transparent" }, fontFamily: getComputedStyle(box).fontFamily },
  localization: { locale: "en-US" },
  timeScale: { timeVisible: true, secondsVisible: url.includes("resolution=1s"), borderVisible: false, rightOffset: 1 },
  rightPriceScale: { borderVisible: false, scaleMargins: { top: 0.08, bottom: 0.25 } },
  handleScroll: { vertTouchDrag: false },
});
const prices = chart.addSeries(CandlestickSeries, { borderVisible: false });
const volumes = chart.addSeries(HistogramSeries, { priceScaleId: "", lastValueVisible: false, priceLineVisible: false });
volumes.priceScale().applyOptions({ scaleMargins: { top: 0.82, bottom: 0 } });

/** @type {Bar[]} */
let bars = [];
/** The cursor of the candles before the first that is drawn. @type {string | null} */
let older = null;

/** @param {string} name */
const color = (name) => getComputedStyle(box).getPropertyValue(`--${name}`);

function draw() {
  const [upColor, downColor, lines] = [color("up"), color("down"), { color: color("line") }];
  const size = Math.floor(Math.log10(bars.findLast((bar) => bar.price)?.price?.close || 1));
  chart.applyOptions({ layout: { textColor: color("dim") }, grid: { vertLines: lines, horzLines: lines } });
  prices.applyOptions({
    upColor, downColor, wickUpColor: upColor, wickDownColor: downColor,
    priceFormat: { type: "custom", formatter: (/** @type {number} */ price) => digits.format(price), minMove: 10 ** (size - 6), base: 10 ** Math.max(0, 6 - size) },
  });
  prices.setData(bars.map(({ time, price }) => ({ time, ...price })));
  const noPrice = color("dim");
  const tone = (/** @type {Bar} */ { price }) => (price ? (price.close < price.open ? downColor : upColor) : noPrice);
  volumes.setData(bars.map((bar) => ({ time: bar.time, value: bar.volume, color: `${tone(bar)}66` })));
  box.dataset.drawn = String(bars.length);
  describe(bars.at(-1));
}

/** @param {Bar | undefined} bar */
function describe(bar) {
  if (!bar) return legend.replaceChildren();
  const { time, price, volume } = bar;
  const figures = { ...(price && { Open: price.open, High: price.high, Low: price.low, Close: price.close }), Volume: volume };
  legend.textContent = [
    `${new Date(time * 1000).toISOString().slice(0, 19).replace("T", " ")} UTC`,
    ...(price ? [] : ["No price (dust or inferred trades)"]),
    ...Object.entries(figures).map(([name, value]) => `${name}\u00a0${digits.format(value)}`),
  ].join("   ");
}

/** A candle with no price still has its volume. @param {Candle} candle @returns {Bar} */
function toBar({ start_time: time, open, high, low, close, quote_tokens: traded }) {
  const [scale, volume] = [Number(quoteScale) / Number(baseScale), Number(traded) * Number(quoteScale)];
  if (open === null || high === null || low === null || close === null) return { time, price: null, volume };
  return { time, price: { open: open * scale, high: high * scale, low: low * scale, close: close * scale }, volume };
}

/** Gets the latest candles, or those before a cursor. @param {string} [cursor] */
async function load(cursor) {
  const reply = await fetch(`${url}&order=desc&limit=${CANDLES_AT_ONCE}${cursor ? `&after=${cursor}` : ""}`);
  /** @type {{ items: Candle[], next: string | null, error?: string }} */
  const { items, next, error } = await reply.json();
  if (error) throw new Error(error);
  const got = items.map(toBar).toReversed();
  const start = items.at(-1)?.start_time ?? 0;
  // Older candles stay only if the latest join up with them.
  const joins = next !== null && bars.some((bar) => bar.time >= start);
  if (cursor || !joins) older = next;
  const isFirst = bars.length === 0;
  bars = cursor ? [...got, ...bars] : [...bars.filter((bar) => joins && bar.time < start), ...got];
  draw();
  // Few candles are drawn wide, and many at some ten pixels each.
  const inView = Math.min(Math.max(bars.length, box.clientWidth / 50), box.clientWidth / 10);
  if (isFirst) chart.timeScale().setVisibleLogicalRange({ from: bars.length - inView - 1, to: bars.length });
}

let loading = Promise.resolve();

/** One load follows another, so that they cannot cross. @param {() => Promise<void> | undefined} work */
function inTurn(work) {
  loading = loading.then(work).catch((/** @type {Error} */ error) => void (legend.textContent = `The candles could not be read: ${error.message}`));
}

const isNearStart = () => (chart.timeScale().getVisibleLogicalRange()?.from ?? Infinity) < 10;
chart.timeScale().subscribeVisibleLogicalRangeChange(() => inTurn(() => (older && isNearStart() ? load(older) : undefined)));
chart.subscribeCrosshairMove(({ time }) => describe(bars.find((bar) => bar.time === time) ?? bars.at(-1)));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
document.addEventListener("updated", () => inTurn(() => load()));
inTurn(() => load());
