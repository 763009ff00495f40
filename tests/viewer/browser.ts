import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test as plainTest } from 'vitest';
import { CHROMIUM } from '../support/chromium.ts';
import { needs } from '../support/needs.ts';
import { buildViewer } from '../support/viewer.ts';

let browser;

beforeAll(async () => {
  [browser] = await Promise.all([chromium.launch({ executablePath: CHROMIUM }), buildViewer()]);
});
afterAll(() => browser?.close());

export const test = (name, body) => plainTest(name, needs('chromium'), body);

/** A new tab at the address. The test fails if its script throws, or if it asks for anything from elsewhere. */
export async function visit(url) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 700 } });
  page.setDefaultTimeout(20_000);
  const problems = [];
  const own = url.split('#')[0];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && problems.push(message.text()));
  page.on('request', (request) => request.url().startsWith(own) || problems.push(`asked for ${request.url()}`));
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export const link = (page, name) => page.getByRole('link', { name }).first();
export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
export const sees = (page, text) => page.getByText(text).first().waitFor();
export const texts = (page, selector) => page.locator(selector).allTextContents();
export const eventually = (read) => expect.poll(read, { timeout: 20_000 });
export const inView = (locator) =>
  locator.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  });

/** axe-core finds nothing, in light at full width and in dark on a phone, where nothing sticks out either. */
export async function expectAccessible(page) {
  await page.evaluate(`void (window.axe ?? (() => { ${axe.source} }).call(window))`);
  for (const [colorScheme, width] of [
    ['dark', 360],
    ['light', 1200],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 700 });
    const { violations, passes } = await page.evaluate('axe.run({ preload: false })');
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`))).toEqual([]);
    expect(passes.map(({ id }) => id)).toContain('color-contrast');
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(width);
  }
}
