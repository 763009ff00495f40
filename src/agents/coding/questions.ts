import { type Fields, fieldsOf, recordsOf, stringOf } from '../../core/fields.ts';
import type { AgentStep } from '../../core/transcript.ts';

/** A call of a question tool, on which the agent waits. Each question ends a reply, and the next message answers it. */
export interface Asking {
  questions: AgentStep[];
  answer(answers: string[]): void;
}

export function questionStep(question: string, options: unknown[] = []): AgentStep {
  const labels = options.flatMap((option) => stringOf(option, fieldsOf(option).label, fieldsOf(option).title) ?? []);
  return { type: 'agent', text: [question, ...labels.map((label) => `- ${label}`)].join('\n'), question: true };
}

/** The questions in the arguments of a question tool. */
export function questionsIn({ questions }: Fields): AgentStep[] {
  return recordsOf(questions).map(({ question, title, options }) =>
    questionStep(stringOf(question, title) ?? '', [options ?? []].flat()),
  );
}

export interface QuestionQueue {
  put(asking: Asking): void;
  /** The next call that waits for answers, or else what `end` gives. */
  before<End>(end: Promise<End>): Promise<Asking | End>;
}

export function questionQueue(): QuestionQueue {
  const queue: Asking[] = [];
  let wake = (): void => {};
  return {
    put(asking) {
      queue.push(asking);
      wake();
    },
    async before(end) {
      if (queue.length === 0) await Promise.race([end, new Promise<void>((resolve) => (wake = resolve))]);
      return queue.shift() ?? end;
    },
  };
}

/** Gathers the answers to a call's questions. It gives the next question, or nothing once the agent has them all. */
export function answering({ questions, answer }: Asking): (message: string) => AgentStep | undefined {
  const answers: string[] = [];
  return (message) => {
    const next = questions[answers.push(message)];
    if (!next) answer(answers);
    return next;
  };
}
