import { randomBytes } from 'node:crypto';

/** Tells the traces of trials from those of production. */
const TRIAL_MARK = 'd0e557e57ed0';

/** The W3C trace context of one request of a trial. The ids are in hex. */
export interface Traceparent {
  trace: string;
  span: string;
  header: string;
}

export function newTraceparent(): Traceparent {
  const [trace, span] = [TRIAL_MARK + randomBytes(10).toString('hex'), randomBytes(8).toString('hex')];
  return { trace, span, header: `00-${trace}-${span}-01` };
}

export const isTrialTrace = (trace: string): boolean => trace.toLowerCase().startsWith(TRIAL_MARK);
