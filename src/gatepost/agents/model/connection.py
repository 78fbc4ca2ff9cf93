"""One job's connection to its model: streamed requests, with their limits and retries."""

import asyncio
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from gatepost.agents.backend import AgentJob
from gatepost.agents.model.providers import COMPATIBLE, MissingKey, connect
from gatepost.agents.model.retry import is_outage, pause_after, stated_delay
from gatepost.agents.model.vertex import SIGN_IN
from gatepost.config import Policy
from gatepost.core.agent import AgentFailed
from gatepost.core.error import Downtime, ErrorCode, Stopped
from gatepost.core.provider_errors import sentence
from gatepost.core.text import counted, headline

# These are addressed to a programmer, and would land in the middle of a goal's progress.
for _category in (exceptions.DeprecatedModelWarning, exceptions.UnsupportedSettingWarning):
    warnings.simplefilter("ignore", _category)


class TooLong(Exception):
    """The conversation no longer fits the model's context."""


class ModelConnection:
    """Sends one job's requests, within its time limit and until it is stopped."""

    def __init__(self, job: AgentJob, model: Model, runner: asyncio.Runner, retries: int) -> None:
        self.model = model
        self.started = time.monotonic()
        self._job = job
        self._runner = runner
        self._retries = retries
        self._settings = ModelSettings()
        if model.profile.get("supports_cache"):
            self._settings["cache"] = True
        if job.binding.effort == "max" and model.system == COMPATIBLE:
            self._settings["thinking"] = "high"  # the most that vLLM, SGLang and gpt-oss take
        elif job.binding.effort:
            self._settings["thinking"] = job.binding.effort

    @property
    def seconds_left(self) -> float:
        return self._job.timeout - (time.monotonic() - self.started)

    def ask(
        self, history: Sequence[ModelMessage], parameters: ModelRequestParameters
    ) -> ModelResponse:
        """Return the model's next reply. Raises AgentFailed, TooLong or Stopped."""
        try:
            return self._runner.run(self._limited(history, parameters))
        except TimeoutError:
            what = f"gave no result within {self._job.timeout:g} s"
            raise self._job.failure(ErrorCode.TIMED_OUT, what) from None
        except asyncio.CancelledError:
            raise Stopped from None

    async def _limited(
        self, history: Sequence[ModelMessage], parameters: ModelRequestParameters
    ) -> ModelResponse:
        task = asyncio.current_task()
        loop = asyncio.get_running_loop()
        assert task
        with self._job.stop.reaction(lambda: loop.call_soon_threadsafe(task.cancel)):
            async with asyncio.timeout(self.seconds_left):
                return await self._persist(history, parameters)

    async def _persist(
        self, history: Sequence[ModelMessage], parameters: ModelRequestParameters
    ) -> ModelResponse:
        """Send a request, and again after a passing failure. Earlier turns are not repeated."""
        for attempt in count():
            try:
                return await self._request(history, parameters)
            except exceptions.ModelContextWindowExceededError as error:
                raise TooLong from error
            except exceptions.ModelAPIError as error:
                if isinstance(error, exceptions.ModelTimeoutError) and error.phase == "read":
                    what = f"was silent for {self._job.stall:g} s"
                    raise self._job.outage(what, Downtime(), code=ErrorCode.STALLED) from error
                pause = pause_after(error, attempt, self._retries)
                if pause is None or pause >= self.seconds_left:
                    raise self._failure(error, attempt + 1) from error
                await asyncio.sleep(pause)
            except Exception as error:
                # The libraries trust a reply's shape, and can fail in any way on another.
                raise self._failure(error, attempt + 1) from error
        raise AssertionError

    async def _request(
        self, history: Sequence[ModelMessage], parameters: ModelRequestParameters
    ) -> ModelResponse:
        async with model_request_stream(
            self.model, history, model_settings=self._settings, model_request_parameters=parameters
        ) as stream:
            async for _ in stream:
                pass
            return stream.get()

    def _failure(self, error: Exception, attempts: int) -> AgentFailed:
        if isinstance(error, exceptions.ModelHTTPError):
            complaint = sentence(error.body)
            if SIGN_IN in complaint:  # our own transport said so, and sent nothing
                what = f"is not signed in. {complaint}"
                return self._job.failure(ErrorCode.PROVIDER_ERROR, what, next=SIGN_IN)
            what = f"was refused with status {error.status_code}: {complaint}"
        elif isinstance(error, exceptions.ModelConnectionError):
            what = f"lost or got no connection to {self.model.base_url}"
        else:
            what = f"gave no usable reply: {type(error).__name__}: {error}"
        what = headline(self._job.redact(what), 400)
        if attempts > 1:
            what += f" ({counted(attempts, 'attempt')})"
        if isinstance(error, exceptions.ModelAPIError) and is_outage(error):
            return self._job.outage(what, Downtime.lasting(stated_delay(error)), str(error))
        return self._job.failure(ErrorCode.PROVIDER_ERROR, what, str(error))


@contextmanager
def connection_for(job: AgentJob, policy: Policy) -> Iterator[ModelConnection]:
    """Open a connection to the job's model, and close it after the block."""
    try:
        model, http = connect(job.binding, policy.vertex, job.env, job.stall)
    except MissingKey as missing:
        what = f"has no API key: the variable {missing} is not set"
        raise job.failure(ErrorCode.PROVIDER_ERROR, what, next=f"export {missing}=KEY") from None
    with asyncio.Runner() as runner:
        try:
            yield ModelConnection(job, model, runner, policy.models.retries)
        finally:
            runner.run(http.aclose())
