// The Action's second step: posts the report on the pull request, in place of the one that it posted before.
import { readFileSync } from 'node:fs';

const { GITHUB_API_URL, GITHUB_REPOSITORY, TOKEN, PULL, KEY, REPORT } = process.env;
const PAGE = 100;
const marker = `<!-- duress ${encodeURIComponent(KEY)} -->`;

async function call(method, path, body) {
  const response = await fetch(`${GITHUB_API_URL}/repos/${GITHUB_REPOSITORY}/issues/${path}`, {
    method,
    headers: { authorization: `Bearer ${TOKEN}`, accept: 'application/vnd.github+json' },
    body: body && JSON.stringify({ body }),
    signal: AbortSignal.timeout(30_000),
  });
  if (!response.ok) throw new Error(`GitHub answered ${response.status}`);
  return response.json();
}

async function earlierComment() {
  for (let page = 1; ; page++) {
    const comments = await call('GET', `${PULL}/comments?per_page=${PAGE}&page=${page}`);
    const own = comments.findLast(({ body }) => body?.startsWith(marker));
    if (own || comments.length < PAGE) return own;
  }
}

try {
  const body = `${marker}\n${readFileSync(REPORT, 'utf8')}`;
  const earlier = await earlierComment();
  await (earlier ? call('PATCH', `comments/${earlier.id}`, body) : call('POST', `${PULL}/comments`, body));
} catch (error) {
  // A pull request from a fork has a read-only token, and that is no reason to fail it.
  console.log(
    `::warning::No comment was posted: ${error.message}. The job needs "pull-requests: write". The report is in the job's summary.`,
  );
}
