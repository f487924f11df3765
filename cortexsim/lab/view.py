"""The page: Panel's widgets, joined to a Bench."""

import base64
import html
import io
from collections.abc import Callable
from functools import partial
from typing import Any

from cortexsim.errors import CortexsimError, LimitError
from cortexsim.lab import drawing, menus
from cortexsim.lab.bench import Bench
from cortexsim.lab.parts import Clock, Picture, Upload, asset, pn
from cortexsim.lab.uploads import MOST_BYTES_AT_ONCE, File

FRAME_MILLISECONDS = 80
# Jupyter drops the connection at a message of 10 MiB, and base64 adds a third.
MOST_BYTES_IN_A_NOTEBOOK = 7_000_000

NOTHING = "Nothing"
TOOLS = {
    "Inspect": "Click a neuron to see what it computes.",
    "Lesion": "Click a neuron to kill it.",
    "Wire": "Click a neuron to add or cut its edge to the yellow one.",
}


class Lab(pn.viewable.Viewer):
    """The live lab. As the last line of a notebook's cell, it shows itself there.

    It takes the arguments of `Bench`: Lab(graph="Grid", compare=None, images=None).

    Attributes:
        bench: what the page shows. `bench.trials[0].sim` is the first map's Simulation.
    """

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__()
        self.bench = Bench(*arguments, **keywords)
        self._served = bool(pn.state.curdoc and pn.state.curdoc.session_context)
        if self._served:
            pn.state.on_session_destroyed(lambda _: self.bench.close())
        else:
            pn.extension(inline=True)  # A notebook would otherwise fetch Panel from the network.
        self._graph_file: File | None = None
        self._showing = False
        self._make_controls()
        self._maps = [Picture(css_classes=["map"]) for _ in range(2)]
        for side, picture in enumerate(self._maps):
            picture.on_msg(self._action(partial(self._click, side)))
        self._figure = Picture(css_classes=["figure"])
        # Panel's own HTML pane would fetch its styles from the network, in a notebook.
        self._message = Picture()
        self._clock = Clock(period=FRAME_MILLISECONDS)
        self._clock.on_msg(self._tick)
        self._page = self._arrange()
        self._show()

    def __panel__(self) -> pn.viewable.Viewable:
        return self._page

    def _make_controls(self) -> None:
        bench, widgets = self.bench, pn.widgets
        self._buttons = []
        for label, action in {
            "Pause": lambda: setattr(bench, "playing", not bench.playing),
            "Next phase": bench.next_phase,
            "Finish step": bench.finish_step,
            "Reset": bench.reset,
        }.items():
            self._buttons.append(
                widgets.Button(label=label, css_classes=[label.split()[0].lower()])
            )
            self._buttons[-1].on_click(self._action(lambda _, action=action: action()))
        self._alpha = widgets.FloatSlider(label="α", format="0.00[000]", css_classes=["alpha"])
        self._alpha.param.watch(self._action(lambda e: bench.set_alpha(e.new)), "value")
        titles = {"wiring": "Wiring", "compare": "Beside it", "images": "Images", "rule": "Rule"}
        self._menus = {key: widgets.Select(label=title) for key, title in titles.items()}
        for key, menu in self._menus.items():
            menu.param.watch(self._action(partial(self._choose, key)), "value")
        self._tool = widgets.RadioButtonGroup(options=list(TOOLS), css_classes=["tools"])
        self._tool.param.watch(self._action(lambda _: None), "value")
        limit = MOST_BYTES_AT_ONCE if self._served else MOST_BYTES_IN_A_NOTEBOOK
        self._uploads = (
            Upload(text="Upload graph", limit=limit),
            Upload(text="Upload images", limit=limit, multiple=True),
        )
        self._uploads[0].on_msg(self._action(self._take_graph))
        self._uploads[1].on_msg(self._action(lambda e: bench.upload_images(self._files(e))))
        self._options = widgets.TextInput(
            placeholder="File options, then Enter", visible=False, css_classes=["options"]
        )
        self._options.param.watch(self._action(self._read_graph), "enter_pressed")
        self._download = widgets.FileDownload(
            callback=lambda: io.BytesIO(bench.download()),
            filename="cortexsim-lab.zip",
            label="Download",
        )

    def _arrange(self) -> pn.Column:
        files = *self._uploads, self._download
        page = pn.Column(
            pn.Row(*self._buttons, self._alpha, self._tool, *files, css_classes=["actions"]),
            pn.Row(
                pn.Column(
                    pn.Row(*self._menus.values(), css_classes=["menus"]),
                    pn.Row(*self._maps, css_classes=["maps"]),
                    css_classes=["cortex"],
                ),
                self._figure,
                css_classes=["stage"],
            ),
            pn.Row(self._message, self._options, self._clock, css_classes=["footer"]),
            css_classes=["lab", "served" if self._served else "embedded"],
        )
        # Each part has a shadow root of its own, which no outer style reaches.
        controls, pictures = asset("controls.css"), asset("pictures.css")
        for part in page.select():
            own = [pictures] if part in (*self._maps, self._figure) else []
            part.param.update(stylesheets=[controls, *own], margin=0)
        return page

    def _action(self, act: Callable[..., str | None]) -> Callable[[Any], None]:
        """A callback that acts on the bench, and shows the result or what went wrong."""

        def callback(event: Any) -> None:
            if self._showing:
                return
            self._catch_up()
            try:
                self._show(act(event) or "")
            except CortexsimError as error:
                self._show(str(error), "error")

        return callback

    def _catch_up(self) -> None:
        """Let Panel report the widgets that changed before this event, in the same message.

        A notebook holds such changes back until the message ends, and loses them at any drawing.
        """
        if not self._served and (document := pn.state.curdoc):
            document.unhold()
            document.hold()

    def _tick(self, event: Any) -> None:
        self._catch_up()
        # An action may have announced a newer frame, whose own request is on its way.
        if event.data["frame"] != self._clock.frame or not self.bench.is_moving:
            return
        self._clock.frame += 1  # First, so that the next request travels while this one is served.
        try:
            self.bench.tick()
            self._draw()
        except CortexsimError as error:
            self.bench.playing = False
            self._show(str(error), "error")

    def _choose(self, key: str, event: Any) -> None:
        self._options.visible = False
        self.bench.choose(**{key: None if (key, event.new) == ("compare", NOTHING) else event.new})

    def _click(self, side: int, event: Any) -> str | None:
        bench = self.bench
        if side >= len(bench.trials):
            return None  # The click was on a map that has just been taken away.
        trial = bench.trials[side]
        row = trial.mosaic.neuron_at(event.data["x"], event.data["y"])
        if row is None:
            return None
        act = {"Inspect": bench.select, "Lesion": bench.lesion, "Wire": bench.wire}
        return act[self._tool.value](side, trial.labels[row])

    def _files(self, event: Any) -> list[File]:
        if "files" not in event.data:
            raise LimitError(
                f"That upload is {event.data['size'] / 1e6:,.1f} MB, past the limit of "
                f"{self._uploads[0].limit // 10**6} MB. Use smaller files, or give their path to "
                "`cortexsim lab` or to cs.lab.Lab."
            )
        return [(name, base64.b64decode(content)) for name, content in event.data["files"]]

    def _take_graph(self, event: Any) -> str | None:
        self._graph_file = self._files(event)[0]
        self._options.param.update(value="", visible=True)
        return self._read_graph(event)

    def _read_graph(self, _: Any) -> str | None:
        file, options = self._graph_file, self._options.value or ""
        return file and self.bench.upload_graph(file, options)

    def _show(self, message: str = "", kind: str = "note") -> None:
        """Make every control agree with the bench, which also takes back a refused choice."""
        bench = self.bench
        options = {
            "wiring": list(bench.wirings),
            "compare": [NOTHING, *bench.wirings],
            "images": list(bench.images),
            "rule": list(menus.RULES),
        }
        self._showing = True
        try:
            for key, menu in self._menus.items():
                menu.param.update(
                    options=options[key], value=getattr(bench.choices, key) or NOTHING
                )
            # From 0 to 2 on the grid, and over the same couplings on any other graph.
            end = float(f"{2.2 * bench.default_alphas[0]:.1g}")
            self._alpha.param.update(end=end, step=end / 200, value=bench.alpha)
        finally:
            self._showing = False
        self._buttons[0].label = "Pause" if bench.playing else "Play"
        self._alpha.disabled = not bench.has_alpha
        text, kind = (message, kind) if message else (TOOLS[self._tool.value], "hint")
        self._message.html = f'<p class="{kind}" role="status">{html.escape(text)}</p>'
        self._maps[1].visible = len(bench.trials) > 1
        self._draw()
        self._clock.frame += 1

    def _draw(self) -> None:
        trials, (selected_side, label) = self.bench.trials, self.bench.selected
        for side, trial in enumerate(trials):
            selected = label if side == selected_side else None
            self._maps[side].html = drawing.cortex(trial, selected, self._tool.value == "Wire")
        self._figure.html = drawing.figure(trials[selected_side], label, self.bench.choices.rule)
