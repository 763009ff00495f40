agent:
  type: claude-code
  plugins: [careful]
configurations:
  codex: { type: codex }
  gemini: { type: gemini-cli }
  opencode: { type: acp, command: [opencode, acp], env: [ANTHROPIC_API_KEY] }
