/** Launches the headless browser that BROWSER names, with background networking and DNS turned off. */

import { execFileSync } from "node:child_process";

import puppeteer from "puppeteer-core";

const findExecutable = (name) => execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();

const CHROMIUM_ARGUMENTS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-first-run",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  // Chromium's sandbox does not run as root.
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

const FIREFOX_PREFERENCES = {
  "network.dns.disabled": true,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.trr.mode": 5,
  "browser.download.folderList": 2,
  "browser.download.alwaysOpenPanel": false,
};

export function launchBrowser(downloadPath) {
  if (process.env.BROWSER === "firefox") {
    return puppeteer.launch({
      browser: "firefox",
      executablePath: findExecutable(process.env.FIREFOX ?? "firefox-esr"),
      extraPrefsFirefox: { ...FIREFOX_PREFERENCES, "browser.download.dir": downloadPath },
    });
  }
  return puppeteer.launch({
    executablePath: findExecutable(process.env.CHROMIUM ?? "chromium"),
    args: CHROMIUM_ARGUMENTS,
    downloadBehavior: { policy: "allow", downloadPath },
  });
}
