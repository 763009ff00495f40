agent:
  name: larkspur
  model: { name: "local/HuggingFaceTB/SmolLM2-1.7B-Instruct:Q4_0", max_output_tokens: 200 }
  instructions: [policy.md]
  tools: tools.mjs
  records: records.json
  side_effects: sandboxed
  max_tool_rounds: 4
  timeout: 900
judge: local/HuggingFaceTB/SmolLM2-1.7B-Instruct:Q4_0
