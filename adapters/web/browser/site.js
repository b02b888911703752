// A store, a server over it, and Chromium. KB_SOL_BINARY names kb-sol, and the testkit's `market` example is beside it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const repository = fileURLToPath(new URL("../../..", import.meta.url));
const binary = resolve(process.env.KB_SOL_BINARY ?? join(repository, "target/debug/kb-sol"));

/** Starts them, with the sample and the first `stored` transactions of the made-up market. @param {number} stored */
export async function start(stored) {
  const folder = mkdtempSync(join(tmpdir(), "kb-sol-browser-"));
  const database = ["--database", join(folder, "store.db")];
  /** @param {number} from @param {number} to */
  const ingest = (from, to) => {
    const input = execFileSync(join(dirname(binary), "examples/market"), [`${from}`, `${to}`], { maxBuffer: 1 << 26 });
    execFileSync(binary, [...database, "ingest", "-"], { input });
  };
  execFileSync(binary, [...database, "ingest", join(repository, "docs/sample.jsonl"), join(repository, "docs/swaps.jsonl")]);
  ingest(0, stored);

  const server = spawn(binary, [...database, "serve", "--listen", "127.0.0.1:0"], { stdio: ["ignore", "pipe", "inherit"] });
  process.once("exit", () => server.kill());
  const [url] = await once(createInterface(server.stdout), "line");
  const candidates = (process.env.PATH ?? "").split(delimiter).map((path) => join(path, "chromium"));
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("install chromium, or name it in CHROMIUM");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });

  const stop = async () => {
    await browser.close();
    server.kill();
    await once(server, "exit");
    rmSync(folder, { recursive: true });
  };
  return { url: String(url), browser, ingest, stop };
}
