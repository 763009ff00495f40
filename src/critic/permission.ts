export interface PermissionRequest {
  action: 'draft' | 'revise' | 'write';
  /** What a write would change, where that is known. */
  target?: string;
}

export type Permission = boolean | { allowed: boolean; reason?: string };

/** Only `true` or `{ allowed: true }` allows. Any other answer denies, and so does throwing. */
export type PermissionChecker = (request: PermissionRequest) => Permission | Promise<Permission>;

export class NoPermissionCheckerError extends Error {
  override name = 'NoPermissionCheckerError';

  constructor() {
    super('The critic has no permission checker. Give createCritic a permissionChecker; `() => true` allows all.');
  }
}

export class PermissionDeniedError extends Error {
  override name = 'PermissionDeniedError';
  readonly action: PermissionRequest['action'];

  constructor({ action, target }: PermissionRequest, reason = 'the permission checker refused') {
    super(`May not ${action}${target ? ` ${target}` : ''}: ${reason}.`);
    this.action = action;
  }
}

/** Resolves only when the checker allows the request. */
export async function demand(checker: PermissionChecker, request: PermissionRequest): Promise<void> {
  const answer = await checker(request);
  if (answer === true) return;
  const { allowed, reason } = answer || {};
  if (allowed !== true) throw new PermissionDeniedError(request, reason);
}
