import { resolve } from "node:path";
import { findOnPath } from "../sandbox/native/path.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "chrome.exe"];
const MACOS = [
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/** Keep the browser from making connections of its own. */
export const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export function findChromium(): string | undefined {
  const named = process.env.BUTFOR_CHROMIUM;
  return (named ? [resolve(named)] : [...NAMES, ...MACOS]).map(findOnPath).find(Boolean);
}
