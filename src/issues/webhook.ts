import { createHmac } from 'node:crypto';
import { UsageError } from '../core/errors.ts';
import { clip } from '../core/words.ts';
import { getDocuments, putDocument } from '../store/documents.ts';
import { withLease } from '../store/leases.ts';
import { readInbox } from './inbox.ts';
import type { RatedIssue } from './rates.ts';
import type { Records } from './records.ts';

/** Both are secrets. They come from the environment, and are neither stored nor printed. */
interface Webhook {
  url: URL;
  secret?: string;
}

/** By issue, the time of the fix after which it was last told of, or '' where it was told of as new. */
type Told = Record<string, string>;

const TIMEOUT_MS = 10_000;

function webhookFrom(env: NodeJS.ProcessEnv): Webhook | undefined {
  const given = env.DURESS_WEBHOOK_URL?.trim();
  if (!given) return undefined;
  const url = /^https?:\/\//i.test(given) && URL.canParse(given) ? new URL(given) : undefined;
  if (url && !url.username && !url.password) return { url, secret: env.DURESS_WEBHOOK_SECRET || undefined };
  throw new UsageError('DURESS_WEBHOOK_URL: must be an http(s) URL, with no user or password in it.');
}

/** A chat would take a title's markup for a link or a mention, and a title may repeat a customer's words. */
function inert(text: string): string {
  const plain = clip(text, 300)
    .replace(/[`\s\p{Cc}]+/gu, ' ')
    .replaceAll('@', '@\u200b');
  return `\`${plain.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')}\``;
}

/** Returns why it failed, if it did. A redirect is not followed. */
async function send({ url, secret }: Webhook, issue: RatedIssue): Promise<string | undefined> {
  const { id, agent, title, rule, owner, consequence, count, returned, rates } = issue;
  const body = JSON.stringify({
    format: 1,
    event: returned ? 'issue.returned' : 'issue.new',
    agent,
    issue: { id, title, rule, owner, consequence, count, rates },
    text: `${returned ? 'Returned' : 'New'} issue ${id} of ${inert(agent)}: ${inert(title)}`,
  });
  const signature = secret && `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  const headers = { 'content-type': 'application/json', ...(signature && { 'duress-signature': signature }) };
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers,
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    return response.ok ? undefined : `it answered ${response.status}`;
  } catch (error) {
    return (error as { cause?: { code?: string } }).cause?.code ?? 'it did not answer';
  }
}

async function tell(webhook: Webhook, records: Records, agent: string): Promise<string[]> {
  const { db } = records;
  const key = { agent, kind: 'webhook', key: 'told' };
  const [before] = await getDocuments<Told>(db, key);
  const fixes = await getDocuments<{ issue: string; at: string | null }>(db, { agent, kind: 'fix' });
  const told = { ...before };
  for (const issue of (await readInbox(records, agent, { status: 'all' })).issues) {
    const fix = issue.returned ? (fixes.find((own) => own.issue === issue.id)?.at ?? 'returned') : '';
    if (issue.id in told && (!fix || told[issue.id] === fix)) continue;
    const failure = before && issue.status === 'open' && (await send(webhook, issue));
    if (failure) return [`The webhook was not told of issue ${issue.id}: ${failure}. The next run tries again.`];
    told[issue.id] = fix;
    if (before) await putDocument(db, key, told);
  }
  if (!before) await putDocument(db, key, told);
  return [];
}

/**
 * Tells of each open issue that is new or has returned since the last time, and gives a warning if it could not.
 * What was not delivered is tried again next time. The first time only notes the issues that there are.
 */
export async function tellWebhook(records: Records, agent: string, signal: AbortSignal): Promise<string[]> {
  const webhook = webhookFrom(process.env);
  if (!webhook) return [];
  return withLease(records.db, { agent, job: 'webhook', signal, onWait() {} }, () => tell(webhook, records, agent));
}
