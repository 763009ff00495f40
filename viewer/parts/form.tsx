import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/core/errors.ts';
import { Notice, submitted } from './basics.tsx';

export type Values = Record<string, string | undefined>;

/** An answer that names a field of the request, with the label of that field in its place. */
export function withLabels(message: string, form: HTMLFormElement | null): string {
  return message.replace(/^(?:(?:body|query): )?(\w+): /gm, (whole, name: string) => {
    const label = (form?.elements.namedItem(name) as HTMLInputElement | null)?.labels?.[0]?.firstChild?.textContent;
    return label ? `${label.replace(' (optional)', '')}: ` : whole;
  });
}

/** A field that was left empty is absent. `action` is the value of the button that was pressed. */
export function valuesOf(event: SubmitEvent): Values {
  const fields = Object.entries(submitted(event)).map(([name, value]) => [name, value.trim() || undefined]);
  return { ...Object.fromEntries(fields), action: (event.submitter as HTMLButtonElement | null)?.value || undefined };
}

interface Answer {
  text: string;
  refused: boolean;
}

/** It takes the focus, since the form that asked may be gone or far away. */
function Answered({ answer }: { answer: Answer }): VNode {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => element.current?.focus(), [answer]);
  return (
    <div class="answer" ref={element} tabIndex={-1}>
      {answer.refused ? (
        <Notice tone="bad" text={answer.text} />
      ) : (
        <p class="notice good" role="status">
          {answer.text}
        </p>
      )}
    </div>
  );
}

/** Makes a form's `onSubmit`. What `send` resolves to is said to the user. */
export type Submit = (send: (values: Values) => Promise<string | undefined>) => (event: SubmitEvent) => void;

/** Sends one form at a time, and gives the answer to show. `then` runs after each, refused or not. */
export function useForms(then: () => void): { submit: Submit; answer: VNode | undefined } {
  const busy = useRef(false);
  const [answer, setAnswer] = useState<Answer>();
  const submit: Submit = (send) => async (event) => {
    const [form, values] = [event.target as HTMLFormElement, valuesOf(event)];
    if (busy.current) return;
    busy.current = true;
    try {
      const text = await send(values);
      setAnswer(text ? { text, refused: false } : undefined);
    } catch (error) {
      setAnswer({ text: withLabels(messageOf(error), form), refused: true });
    }
    busy.current = false;
    then();
  };
  return { submit, answer: answer && <Answered answer={answer} /> };
}

interface ChoiceProps {
  label: string;
  name: string;
  value?: string;
  options: [value: string, label: string][];
  required?: boolean;
  onChange?(event: Event & { currentTarget: HTMLSelectElement }): void;
}

/** The value is where it starts. One that is not among the options, as from an old link, is shown all the same. */
export function Choice({ label, name, value = '', options, ...rest }: ChoiceProps): VNode {
  const all = !value || options.some(([own]) => own === value) ? options : [...options, [value, value]];
  const element = useRef<HTMLSelectElement>(null);
  useLayoutEffect(() => {
    if (element.current)
      element.current.selectedIndex = Math.max(
        0,
        all.findIndex(([own]) => own === value),
      );
  }, [value]);
  return (
    <label>
      {label}
      <select name={name} ref={element} {...rest}>
        {all.map(([own, text]) => (
          <option key={own} value={own}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
