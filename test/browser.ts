// The system's Chromium, with every request that leaves a page's own server and every console error noted.
import { chromium } from "playwright-core";
import { findProgram } from "../src/system/processes/find-program.ts";
import { until } from "./rig.ts";

const CHROMIUM = findProgram("chromium") ?? findProgram("chromium-browser");

export const needsBrowser = { skip: !CHROMIUM && "Chromium is not installed" };
export const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true };

export const launchBrowser = () => chromium.launch({ executablePath: CHROMIUM });

export async function openPage(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const own = url.startsWith("file:") ? url : `${new URL(url).origin}/`;
  const troubles = [];
  page.setDefaultTimeout(60_000);
  page.on("request", (request) => !request.url().startsWith(own) && troubles.push(request.url()));
  page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  await page.goto(url);
  const button = (name) => page.getByRole("button", { name, exact: true }).last();
  const shows = (text, within = "body") => page.locator(within).filter({ hasText: text }).first().waitFor();
  const agree = async (action) => {
    await button(action).click();
    await page.getByRole("button", { name: /^Yes/ }).click();
  };
  return { page, troubles, button, shows, agree };
}

/** One browser for all the tests of a file. Each gets a context of its own, which ends with it. */
export function sharedBrowser(after) {
  let launched: ReturnType<typeof launchBrowser> | undefined;
  after(async () => (await launched)?.close());
  return async (t, url, options) => {
    launched ??= launchBrowser();
    const opened = await openPage(await launched, url, options);
    t.after(() => opened.page.close());
    return opened;
  };
}

export async function serve(rig, words = [], options = {}) {
  const ui = rig.start(["ui", ...words], options);
  const url = (await until(() => ui.stdout.endsWith("\n") && ui.stdout, "the page's address")).trim();
  return { ui, url };
}
