import type { RunView } from './shapes.ts';

/** Whether two arms are offered side by side. In an ablation, a part's arm pairs only with the whole pack. */
export function arePaired({ report, subject }: RunView, one: string, other: string): boolean {
  return one !== other && (report.kind !== 'ablate' || one === subject || other === subject);
}
