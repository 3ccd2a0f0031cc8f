"""Answers the requests that the user's rules decide, and offers the actions that keep those rules."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.core import git
from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Audit, Caller, RunAction, describe_call
from jarvis.core.journal import KEPT_AUDITS
from jarvis.core.reading import real_path
from jarvis.harness.model import Request
from jarvis.rules import suggesting
from jarvis.rules.book import Preset, Rule, RuleBook, new_rule, read_book, split_pattern, write_book
from jarvis.rules.deciding import Decision, decide, patterns_for
from jarvis.rules.model import CommandRisk, Part
from jarvis.rules.requests import place_of, request_parts, risk_of_pattern
from jarvis.sessions.state import State, fingerprint, item_id
from jarvis.sessions.tracker import Tracker

Pattern = Annotated[str, Meta(min_length=1, max_length=2000)]


class RulesChanged(Event, frozen=True, tag="rules.changed"):
    """A rule was added or removed, or the rules were paused or resumed."""


class NewRules(Params, frozen=True):
    patterns: Annotated[
        tuple[Pattern, ...], Meta(max_length=50, description="A command's words. A last `*` is any further arguments.")
    ] = ()
    preset: Preset | None = None
    request: Annotated[str | None, Meta(description="An open request, to allow commands like it.")] = None
    decision: Literal["allow", "deny"] = "allow"
    project: Annotated[
        Annotated[str, Meta(pattern="^/")] | None, Meta(description="A folder of the project. By default, all.")
    ] = None
    minutes: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None
    reason: Annotated[str, Meta(max_length=2000, description="What a denied agent is told.")] = ""


class Coverage(Struct, frozen=True):
    """What new rules would cover: the open requests that they would decide, and the approvals they would have saved."""

    rules: list[Rule]
    open: list[str]
    saved: int
    examples: list[str]


class OneRule(Params, frozen=True):
    id: Annotated[str, Meta(description="A rule's id, or a preset's name.")]


class Pause(Params, frozen=True):
    paused: bool


class Ruling(Feature):
    def __init__(
        self, context: Context, tracker: Tracker, run_action: RunAction, is_trusted: Callable[[str], bool]
    ) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._run_action = run_action
        self._is_trusted = is_trusted
        self._decided: asyncio.Queue[tuple[str, str, str, Decision]] = asyncio.Queue()
        tracker.asking.connect(self._consider)

    @action("rules.list", "read")
    async def rules(self, params: Params) -> RuleBook:
        """The rules that answer requests without a prompt, and whether they are paused."""
        return self._book()

    @action("rules.preview", "read")
    async def preview(self, params: NewRules) -> Coverage:
        """What `rules.add` would make of the same input, and what that would cover. Nothing is changed."""
        rules = self._rules_for(params)
        before = RuleBook(self._book().rules)
        after = RuleBook((*before.rules, *rules))
        covered = []
        for state in self._tracker.live():
            for entry in state.requests:
                if self._decision(state, entry.request, after):
                    covered.append(entry.request.summary)
        audits = self.context.journal.audits(Audit, KEPT_AUDITS)
        saved = await asyncio.to_thread(suggesting.saved_by, rules, before, audits, self._is_trusted)
        return Coverage(rules, covered, len(saved), list(dict.fromkeys(saved))[:5])

    @action("rules.add", "private")
    async def add(self, params: NewRules) -> list[Rule]:
        """Make rules from patterns, a preset or an open request. They also answer the requests that are open."""
        rules = self._rules_for(params)
        book = self._book()
        replaced = {rule.id for rule in rules}
        self._save(replace(book, rules=(*(rule for rule in book.rules if rule.id not in replaced), *rules)))
        describe_call(", ".join(rule.pattern for rule in rules))
        return rules

    @action("rules.remove", "private")
    async def remove(self, params: OneRule) -> RuleBook:
        """Remove a rule."""
        book = self._book()
        gone = [rule for rule in book.rules if rule.id == params.id or (rule.preset and rule.pattern == params.id)]
        if not gone:
            raise NotFoundError(f"There is no rule {params.id!r}. See `jarvis rules`.")
        describe_call(gone[0].pattern)
        return self._save(replace(book, rules=tuple(rule for rule in book.rules if rule not in gone)))

    @action("rules.pause", "private")
    async def pause(self, params: Pause) -> RuleBook:
        """Pause all rules, so that every request asks, or resume them."""
        return self._save(replace(self._book(), paused=params.paused))

    @action("rules.suggest", "read")
    async def suggest(self, params: Params) -> list[suggesting.Suggestion]:
        """Rules for what you keep approving, with how many prompts each would have saved."""
        audits = self.context.journal.audits(Audit, KEPT_AUDITS)
        return await asyncio.to_thread(suggesting.suggest, RuleBook(self._book().rules), audits, self._is_trusted)

    async def run(self) -> None:
        while True:
            session, item, seen, decision = await self._decided.get()
            caller = Caller("user", f"rule: {', '.join(decision.rules)}")
            try:
                if decision.decision == "allow":
                    await self._run_action("inbox.approve", {"id": item, "fingerprint": seen}, caller)
                else:
                    await self._run_action("inbox.deny", {"id": item, "reason": decision.reason}, caller)
            except JarvisError:
                pass  # the audit log has the cause, and a request that is still open goes to the user
            else:
                self._consider_rest(session)
            finally:
                self._tracker.release(item)

    def _book(self) -> RuleBook:
        return read_book(self.context.home, time.time())

    def _save(self, book: RuleBook) -> RuleBook:
        write_book(self.context.home, book)
        self.context.journal.emit(RulesChanged())
        self.context.journal.commit()
        for state in self._tracker.live():
            for entry in state.requests:
                self._consider(state, entry.request)
        return book

    def _consider_rest(self, session: str) -> None:
        """Try a session's other requests again. A terminal takes answers only in the order of its dialogs."""
        state = self._tracker.states.get(session)
        if state:
            for entry in state.requests:
                self._consider(state, entry.request)

    def _consider(self, state: State, request: Request) -> None:
        """Keep a request out of the inbox if a rule decides it, and have it answered."""
        item = item_id(state, request)
        try:
            decision = self._decision(state, request, self._book())
        except (JarvisError, OSError) as error:
            self.context.journal.report(f"No rule is applied, because the rules cannot be read. {error}")
            return
        if decision and item not in self._tracker.held:
            self._tracker.held.add(item)
            self._decided.put_nowait((state.session.id, item, fingerprint(request), decision))

    def _decision(self, state: State, request: Request, book: RuleBook) -> Decision | None:
        if not book.rules or not state.first_cwd or request.kind != "permission" or not request.remote:
            return None
        text = request.detail if request.format == "command" else ""
        project = real_path(git.repository_of(state.first_cwd))
        decision = decide(text, _parts(state, request), book, project, trusted=self._is_trusted(state.first_cwd))
        if decision.decision == "ask":
            return None
        return decision

    def _rules_for(self, params: NewRules) -> list[Rule]:
        if sum(map(bool, (params.patterns, params.preset, params.request))) != 1:
            raise InvalidError("Give one of `patterns`, `preset` and `request`.")
        if params.preset and params.decision == "deny":
            raise InvalidError("A preset can only allow.")
        patterns: dict[str, CommandRisk] = {}
        for pattern in params.patterns:
            words, is_open = split_pattern(pattern)
            patterns[pattern] = risk_of_pattern(words)
            if params.decision == "allow" and is_open and patterns[pattern] == "destructive":
                raise InvalidError(f"{pattern!r} is destructive. A rule can allow only one exact command of that kind.")
        if params.request:
            patterns = self._patterns_of(params.request)
        if params.preset:
            patterns = {params.preset: "read" if params.preset == "reads" else "check"}
        like = Rule(id="", pattern="", decision=params.decision, preset=bool(params.preset), reason=params.reason)
        if params.project:
            like = replace(like, project=real_path(git.repository_of(params.project)))
        if params.minutes:
            like = replace(like, expires_at=time.time() + params.minutes * 60)
        return [new_rule(like, pattern, risk) for pattern, risk in patterns.items()]

    def _patterns_of(self, item: str) -> dict[str, CommandRisk]:
        for state in self._tracker.live():
            for entry in state.requests:
                if item_id(state, entry.request) == item and state.first_cwd:
                    patterns = patterns_for(_parts(state, entry.request))
                    if not patterns:
                        raise InvalidError("No rule can allow this request, since Jarvis cannot tell all that it does.")
                    return patterns
        raise NotFoundError(f"Request {item} is not an open request of a session on this machine.")


def _parts(state: State, request: Request) -> list[Part]:
    assert state.first_cwd
    return request_parts(request, place_of(state.first_cwd, request.cwd or state.session.cwd or state.first_cwd))
