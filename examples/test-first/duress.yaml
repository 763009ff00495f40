agent:
  type: claude-code
  skills: [skills/*]
configurations:
  codex: { type: codex }
  gemini: { type: gemini-cli }
