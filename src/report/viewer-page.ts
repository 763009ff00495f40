import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { UsageError } from '../core/errors.ts';

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24'%3E%3Cpath d='M2 7l4.5 5L2 17M22 7l-4.5 5L22 17M12 3v18' fill='none' stroke='%23d33' stroke-width='3'/%3E%3C/svg%3E";

function built(name: string): string {
  const file = fileURLToPath(new URL(`../../dist/viewer/${name}`, import.meta.url));
  if (!existsSync(file))
    throw new UsageError(`${file}: the viewer is not built. Run \`npm run build\` in Duress's folder.`);
  return readFileSync(file, 'utf8');
}

function allow(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}

/**
 * The viewer as one page, with room for data between `head` and `tail`. Its policy lets only its own script run.
 * The page of a `run` may connect to nothing, and any other only to its server.
 */
export function viewerPage(run?: string): { head: string; tail: string } {
  const script = built('viewer.js').replace(/<(?=\/?script|!--)/gi, '\\x3c');
  const style = built('viewer.css');
  const policy =
    `default-src 'none'; script-src ${allow(script)}; style-src ${allow(style)}; img-src data:; ` +
    `connect-src ${run ? "'none'" : "'self'"}; base-uri 'none'; form-action 'none'`;
  const head = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Duress</title>
<link rel="icon" href="${ICON}">
<style>${style}</style>
</head>
<body${run ? ` data-run="${encodeURIComponent(run)}"` : ''}>
<noscript>This page needs JavaScript. <code>duress report --format markdown</code> gives a run without it.</noscript>
<div id="app"></div>
`;
  return { head, tail: `<script>${script}</script>\n</body>\n</html>\n` };
}
