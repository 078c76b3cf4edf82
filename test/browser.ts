// The system's Chromium, with every request and every console error of a page noted.
import { chromium } from "playwright-core";
import { findProgram } from "../src/system/find-program.ts";

export const CHROMIUM = findProgram("chromium") ?? findProgram("chromium-browser");

export async function openPage(rig, file, options = {}) {
  const browser = await chromium.launch({ executablePath: CHROMIUM, env: rig.env });
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const url = `file://${rig.path(file)}`;
  const troubles = [];
  page.on("request", (request) => request.url() !== url && troubles.push(request.url()));
  page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  await page.goto(url);
  return { browser, page, troubles };
}
