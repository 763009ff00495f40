import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Page } from '../../src/report/views/shapes.ts';
import { type Loaded, signIn } from '../api.ts';
import { here } from '../route.ts';

export interface Children {
  children: ComponentChildren;
}

/** One of our own sentences, in which `this` is code. */
export function Sentence({ text }: { text: string }): VNode {
  return <>{text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? <code>{piece}</code> : piece))}</>;
}

export function Title({ children, name }: Partial<Children> & { name: string }): VNode {
  useEffect(() => {
    document.title = `${name} · Duress`;
  }, [name]);
  return <h1>{children ?? name}</h1>;
}

export function Crumbs({ links }: { links: [label: string, href: string][] }): VNode {
  return (
    <nav class="crumbs" aria-label="Breadcrumb">
      {links.map(([label, href]) => (
        <a href={href}>{label}</a>
      ))}
    </nav>
  );
}

export function Tabs({
  label,
  tabs,
}: {
  label: string;
  tabs: [ComponentChildren, href: string, on: boolean][];
}): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(([text, href, on]) => (
        <a href={href} aria-current={on ? 'page' : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}

export function Card({ title, note, children }: Children & { title: string; note?: ComponentChildren }): VNode {
  return (
    <section class="card">
      <header>
        <h2>{title}</h2>
        {note && <div class="muted">{note}</div>}
      </header>
      {children}
    </section>
  );
}

/** A list whose items past the first few are folded, and not drawn until it is opened. */
export function Folded({ items, shown, class: name }: { items: VNode[]; shown: number; class: string }): VNode {
  const [opened, setOpened] = useState(false);
  return (
    <>
      <ul class={name}>{items.slice(0, shown)}</ul>
      {items.length > shown && (
        <details class="more" onToggle={() => setOpened(true)}>
          <summary>{items.length - shown} more</summary>
          {opened && <ul class={name}>{items.slice(shown)}</ul>}
        </details>
      )}
    </>
  );
}

export function Notice({ tone, text }: { tone: 'bad' | 'warn'; text: string }): VNode {
  return (
    <p class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
      <Sentence text={text} />
    </p>
  );
}

export function Command({ text }: { text: string }): VNode {
  const [copied, setCopied] = useState<string>();
  return (
    <div class="command">
      <code>
        {text.split(/( )(?=-|&&)/).map((part) => (part === ' ' ? part : <span class="unbroken">{part}</span>))}
      </code>
      {navigator.clipboard && (
        <button type="button" onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}>
          {copied === text ? 'Copied' : 'Copy'}
        </button>
      )}
    </div>
  );
}

/** What a page with nothing on it says: the commands that fill it. */
export function Empty({ title, commands, children }: Children & { title: string; commands: string[] }): VNode {
  return (
    <section class="card empty">
      <h2>{title}</h2>
      <p class="muted">{children}</p>
      {commands.map((text) => (
        <Command text={text} />
      ))}
    </section>
  );
}

/** A table that scrolls by itself in a narrow window. */
export function Table({ label, columns, children }: Children & { label: string; columns: string[] }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <section class="scroll" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>{columns.map((column) => (column ? <th scope="col">{column}</th> : <td />))}</tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </section>
  );
}

/** Labelled values. One that is absent is left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          (value || value === 0) && (
            <div>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function When({ at }: { at: string }): VNode {
  return (
    <time dateTime={at}>{new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}</time>
  );
}

export function Pager({ page, offset, size }: { page: Page<unknown>; offset: number; size: number }): VNode | null {
  if (offset === 0 && page.next === null) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {offset > 0 && <a href={here({ offset: Math.max(0, offset - size) || null })}>← Previous</a>}
      <span class="muted">
        {Math.min(offset + 1, page.total)}–{Math.min(offset + size, page.total)} of {page.total}
      </span>
      {page.next !== null && <a href={here({ offset: page.next })}>Next →</a>}
    </nav>
  );
}

/** A form's values, without the page being sent anywhere. */
export function submitted(event: SubmitEvent): Record<string, string> {
  event.preventDefault();
  return Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Record<string, string>;
}

function SignIn(): VNode {
  return (
    <form class="card empty" onSubmit={(event) => signIn(submitted(event).token?.trim() ?? '')}>
      <Title name="This viewer needs its token" />
      <label>
        The value of DURESS_TOKEN where the server runs
        <input name="token" type="password" required pattern="\s*[!-~]+\s*" />
      </label>
      <button type="submit" class="primary">
        Open
      </button>
    </form>
  );
}

/** Shows what was loaded. Data that is already here stays while the server is away. */
export function Await<T>({ of, children }: { of: Loaded<T>; children: (data: T) => ComponentChildren }): VNode {
  if (of.error?.status === 401) return <SignIn />;
  return (
    <>
      {of.error && <Notice tone="bad" text={of.error.message} />}
      {of.data !== undefined ? children(of.data) : !of.error && <p class="loading muted">Loading…</p>}
    </>
  );
}
