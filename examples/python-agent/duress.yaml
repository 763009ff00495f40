agent:
  type: command
  command: [python3, agent.py]
  instructions: [policy.md]
  env: [AGENT_MODEL, OPENAI_BASE_URL, OPENAI_API_KEY]
  side_effects: sandboxed # its tools change only a dictionary
