agent:
  name: larkspur
  model: local/HuggingFaceTB/SmolLM2-1.7B-Instruct
  instructions: [policy.md]
  tools: tools.mjs
  records: records.json
  side_effects: sandboxed
  max_tool_rounds: 4
  timeout: 900
judge: local/HuggingFaceTB/SmolLM2-1.7B-Instruct
