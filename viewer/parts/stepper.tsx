import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';

/** Links to the neighbours of a list's item, which the left and right arrow keys follow. */
export function Stepper<T>({ items, at, link }: { items: T[]; at: number; link(item: T): string }): VNode | null {
  const [previous, next] = [at - 1, at + 1].map((index) => {
    const item = at < 0 ? undefined : items[index];
    return item === undefined ? undefined : link(item);
  });
  useLayoutEffect(() => {
    const follow = (event: KeyboardEvent): void => {
      const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
      if (modified || (event.target as Element).closest('input, select, textarea')) return;
      const to = event.key === 'ArrowLeft' ? previous : event.key === 'ArrowRight' ? next : undefined;
      if (to) location.hash = to;
    };
    addEventListener('keydown', follow);
    return () => removeEventListener('keydown', follow);
  }, [previous, next]);
  if (at < 0) return null;
  const key = (href: string | undefined, label: string, arrow: string): VNode =>
    href ? (
      <a class="button" href={href} aria-label={label} title={`${label} (${arrow} key)`}>
        {arrow}
      </a>
    ) : (
      <span class="button off" aria-hidden="true">
        {arrow}
      </span>
    );
  return (
    <nav class="stepper" aria-label="Trials">
      {key(previous, 'Previous', '←')}
      <span class="muted">
        {at + 1} of {items.length}
      </span>
      {key(next, 'Next', '→')}
    </nav>
  );
}
