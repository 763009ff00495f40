# A production-only agent: instructions, and nothing to run. The conversations were written for this example.
agent:
  name: bike-shop
  instructions: [policy.md]
judge: local/HuggingFaceTB/SmolLM2-1.7B-Instruct:Q4_0
