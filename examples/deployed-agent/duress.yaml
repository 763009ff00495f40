agent:
  name: support
  type: http
  url: http://127.0.0.1:8000/chat
  request: { text: "{{message}}", thread: "{{session}}", customer: "{{vars.customer}}" }
  response: { reply: $.answer.text, session: $.thread, tool_calls: spans }
  instructions: [policy.md]
  records: records.json
  side_effects: sandboxed
