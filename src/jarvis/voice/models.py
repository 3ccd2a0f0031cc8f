"""The model manager, for the panel. The CLI does the same in its own process."""

import asyncio

from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.core.preferences import announce_setting
from jarvis.voice import catalog
from jarvis.voice.coordinator import Coordinator
from jarvis.voice.events import ModelProgress, ModelsChanged
from jarvis.voice.extra import require_extra
from jarvis.voice.messages import JobReport, JobRequest
from jarvis.voice.model_store import ModelView


class OneModel(Params, frozen=True):
    name: str


class Models(Feature):
    def __init__(self, context: Context, coordinator: Coordinator) -> None:
        super().__init__(context)
        self._coordinator = coordinator
        self._downloads: dict[str, asyncio.Task[None]] = {}
        self._errors: dict[str, str] = {}

    @action("models.list", "read")
    async def listing(self, params: Params) -> list[ModelView]:
        """List every voice model, with its size, licence and state."""
        views = []
        for view in self._coordinator.models.listing():
            if view.name in self._downloads:
                view = replace(view, state="downloading")
            elif view.state != "downloaded":
                view = replace(view, error=self._errors.get(view.name))
            views.append(view)
        return views

    @action("models.download", "private")
    async def download(self, params: OneModel) -> None:
        """Start or resume a download. A kind stands for its configured model. `models.progress` events follow."""
        require_extra()
        model = self._coordinator.models.named(params.name)
        if model.name not in self._downloads and not self._coordinator.models.has(model):
            task = asyncio.create_task(self._fetch(model.name))
            self._downloads[model.name] = task
            task.add_done_callback(lambda task: self._ended(model.name))
            self._coordinator.flash(ModelsChanged())

    @action("models.pause", "private")
    async def pause(self, params: OneModel) -> None:
        """Stop a download, and keep what has come."""
        task = self._downloads.get(catalog.find(params.name).name)
        if task:
            task.cancel()
            await asyncio.wait([task])

    @action("models.use", "private")
    async def use(self, params: OneModel) -> None:
        """Switch to a downloaded model, from the next line or dictation."""
        model = catalog.find(params.name)
        announce_setting(self.context, self._coordinator.models.setting_for(model), model.name)

    @action("models.delete", "private")
    async def delete(self, params: OneModel) -> None:
        """Delete a model's files."""
        await self.pause(params)
        self._coordinator.models.delete(catalog.find(params.name))
        self._coordinator.flash(ModelsChanged())

    @action("models.rescan", "read")
    async def rescan(self, params: Params) -> None:
        """Notice models that another process has downloaded or deleted."""
        self._coordinator.flash(ModelsChanged())

    async def _fetch(self, name: str) -> None:
        def on_report(report: JobReport) -> None:
            if report.progress:
                self._coordinator.flash(ModelProgress(name, *report.progress))

        self._errors.pop(name, None)
        try:
            await self._coordinator.audio.do(JobRequest(do="download", model=name), on_report)
        except JarvisError as error:
            self._errors[name] = str(error)

    def _ended(self, name: str) -> None:
        del self._downloads[name]
        self._coordinator.flash(ModelsChanged())
