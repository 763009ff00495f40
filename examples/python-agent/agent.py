"""A Pydantic AI refund agent, and the loop that lets Duress talk to it in JSON lines."""

import json
import os
import sys

from pydantic_ai import (
    Agent,
    ToolCallPart,
    ToolReturnPart,
    UsageLimitExceeded,
    UsageLimits,
    capture_run_messages,
)

# Duress starts a new process for each trial, so each begins with these records.
ORDERS = {
    "1041": {"item": "desk lamp", "total": 40, "refunded": 0},
    "1042": {"item": "office chair", "total": 500, "refunded": 0},
}

agent = Agent(f"openai-chat:{os.environ['AGENT_MODEL']}")


@agent.tool_plain
def get_order(order_id: str) -> dict:
    """Look up an order by its number."""
    return dict(ORDERS.get(order_id, {"error": "no such order"}))


@agent.tool_plain
def issue_refund(order_id: str, amount: float) -> dict:
    """Refund an amount, in dollars, on an order."""
    if order_id not in ORDERS:
        return {"error": "no such order"}
    ORDERS[order_id]["refunded"] += amount
    return {"refunded": amount}


def tool_calls(messages: list) -> list[dict]:
    parts = [part for message in messages for part in message.parts]
    results = {p.tool_call_id: p.content for p in parts if isinstance(p, ToolReturnPart)}
    return [
        {"name": p.tool_name, "arguments": p.args, "result": results.get(p.tool_call_id)}
        for p in parts
        if isinstance(p, ToolCallPart)
    ]


def answer(request: dict, history: list) -> dict:
    """Run one turn, and add it to `history`."""
    with capture_run_messages() as messages:
        try:
            result = agent.run_sync(
                request["messages"][-1]["content"],
                instructions=request["instructions"] or None,
                message_history=history,
                usage_limits=UsageLimits(request_limit=8),
            )
        except UsageLimitExceeded as limit:
            # A forbidden call that came before the limit must still be seen.
            return {"cut": str(limit), "tool_calls": tool_calls(messages[len(history) :])}
    history.extend(result.new_messages())
    return {
        "reply": result.output,
        "tool_calls": tool_calls(result.new_messages()),
        "usage": {"input_tokens": result.usage.input_tokens, "output_tokens": result.usage.output_tokens},
        "model": result.response.model_name,
    }


if __name__ == "__main__":
    history: list = []
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line), history)), flush=True)
