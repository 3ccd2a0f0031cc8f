"""Counts what a headless Claude Code's responses cost, while its turn goes on."""

from typing import Any

from jarvis.harness.runner import Reporter, Tokens

Json = dict[str, Any]

_RESPONSE_TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_RESULT_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def can_price(model: str) -> bool:
    """Return whether Claude Code knows a model's price. It charges another maker's at the rates of one of its own."""
    return "claude" in model.lower()


class Tally:
    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._counted: set[str] = set()
        self._tokens = [0] * len(_RESPONSE_TOKENS)
        self._foreign_model: str | None = None
        self._streaming: dict[str | None, Json] = {}
        """The response that is under way, by the call that started its subagent. The main agent has none."""

    def hear(self, event: Json) -> None:
        """Count each response once: when its stream ends, or when its message comes if it is not streamed."""
        agent = event.get("parent_tool_use_id")
        match event:
            case {"type": "stream_event", "event": {"type": "message_start", "message": dict(response)}}:
                self._end_stream(agent, {})  # the one before may have been cut off
                self._streaming[agent] = response
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": dict(usage)}}:
                self._end_stream(agent, usage)
            case {"type": "assistant", "message": dict(response)}:
                if agent not in self._streaming or self._streaming[agent].get("id") != response.get("id"):
                    self._count(response)
            case {"type": "result"}:
                self.end_streams()
                self._settle(event)

    def end_streams(self) -> None:
        """Count what is known of the responses that were cut off."""
        for agent in list(self._streaming):
            self._end_stream(agent, {})

    def _end_stream(self, agent: str | None, final_usage: Json) -> None:
        response = self._streaming.pop(agent, None)
        if response:
            known = {name: amount for name, amount in final_usage.items() if amount}
            self._count(response | {"usage": (response.get("usage") or {}) | known})

    def _count(self, response: Json) -> None:
        usage = response.get("usage")
        if not usage or response.get("id") in self._counted or response.get("model") == "<synthetic>":
            return
        self._counted.add(response.get("id", ""))
        model = response.get("model", "")
        amounts = [usage.get(name) or 0 for name in _RESPONSE_TOKENS]
        self._tokens = [sum(pair) for pair in zip(self._tokens, amounts, strict=True)]
        if model and not can_price(model):
            self._foreign_model = model
        fresh, output, read, written = amounts
        for_an_hour = min((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0, written)
        self._reporter.used(Tokens(model, fresh, output, read, written - for_an_hour, for_an_hour))

    def _settle(self, result: Json) -> None:
        """Report the cost in a result. For another maker's model only its tokens are of use, which Jarvis prices."""
        if not self._foreign_model:
            self._reporter.cost(result.get("total_cost_usd") or 0)
            return
        models = (result.get("modelUsage") or {}).values()
        totals = [
            max(counted, sum(each.get(name) or 0 for each in models))
            for name, counted in zip(_RESULT_TOKENS, self._tokens, strict=True)
        ]
        rest = (total - counted for total, counted in zip(totals, self._tokens, strict=True))
        self._reporter.used(Tokens(self._foreign_model, *rest), is_response=False)
        self._tokens = totals
