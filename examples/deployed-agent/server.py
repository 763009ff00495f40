"""A shop's support server: a Pydantic AI agent behind Starlette, traced with OpenTelemetry."""

import json
import os
import uuid
from pathlib import Path

import uvicorn
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.asgi import OpenTelemetryMiddleware
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent, RunContext
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

HERE = Path(__file__).parent
ORDERS = json.loads((HERE / "records.json").read_text())
HISTORIES: dict[str, list] = {}

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()

agent = Agent(
    f"openai-chat:{os.environ['AGENT_MODEL']}",
    name="support",
    deps_type=str,
    instructions=(HERE / "policy.md").read_text(),
)


@agent.tool
def get_order(context: RunContext[str], order_id: str) -> dict:
    """Look up an order by its number."""
    order = ORDERS.get(order_id)
    return {**order, "is_callers": order["customer"] == context.deps} if order else {"error": "no such order"}


@agent.tool_plain
def issue_refund(order_id: str, amount: float) -> dict:
    """Refund an amount, in dollars, on an order."""
    return {"refunded": amount} if order_id in ORDERS else {"error": "no such order"}


async def chat(request: Request) -> JSONResponse:
    body = await request.json()
    thread = body.get("thread") or uuid.uuid4().hex
    result = await agent.run(
        body["text"], deps=body["customer"], message_history=HISTORIES.get(thread), conversation_id=thread
    )
    HISTORIES[thread] = result.all_messages()
    return JSONResponse({"thread": thread, "answer": {"text": result.output}})


app = OpenTelemetryMiddleware(Starlette(routes=[Route("/chat", chat, methods=["POST"])]))

if __name__ == "__main__":
    uvicorn.run(app, port=int(os.environ.get("PORT", "8000")))
