export function handle(request) {
  return { status: 200, body: `Hello, ${request.user}.` };
}
