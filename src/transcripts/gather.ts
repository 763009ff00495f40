import type { Detected } from './detect.ts';

type Parts = [Detected, ...Detected[]];

/** Puts the parts of conversations together. It is shown every part twice: first to `expect`, then to `add`. */
export class Gatherer {
  private readonly counts = new Map<string, number>();
  private readonly sessions = new Map<string, string>();
  private readonly open = new Map<string, Parts>();
  private totals: Map<string, number> | undefined;

  expect({ key, format, record }: Detected): void {
    if (key === undefined) return;
    this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
    const session = format.session?.(record);
    if (session) this.sessions.set(key, `session ${session}`);
  }

  /** Returns the conversation that this part completes, if it does. */
  add(part: Detected): Parts[] {
    this.totals ??= this.countConversations();
    const name = this.nameOf(part.key ?? '');
    const parts = this.open.get(name) ?? [part];
    if (this.open.has(name)) parts.push(part);
    else this.open.set(name, parts);
    if (parts.length !== this.totals.get(name)) return [];
    this.open.delete(name);
    this.totals.set(name, Number.POSITIVE_INFINITY);
    return [parts];
  }

  /** What is left when a file changed between the two readings, without the tails of conversations already given. */
  rest(): Parts[] {
    return [...this.open].filter(([name]) => Number.isFinite(this.totals?.get(name) ?? 0)).map(([, parts]) => parts);
  }

  private nameOf(key: string): string {
    return this.sessions.get(key) ?? key;
  }

  private countConversations(): Map<string, number> {
    const totals = new Map<string, number>();
    for (const [key, count] of this.counts) totals.set(this.nameOf(key), (totals.get(this.nameOf(key)) ?? 0) + count);
    return totals;
  }
}
