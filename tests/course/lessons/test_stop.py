"""Jupyter's Stop button, pressed while Keras really trains, in a real kernel."""

import time

import kernels
import pytest
from jupyter_client.manager import start_new_kernel

pytestmark = pytest.mark.slow
PATIENCE = 120  # seconds


class Notebook:
    """What a browser does with a kernel: run cells, move controls and read the replies."""

    def __init__(self, folder):
        self.manager, self.client = start_new_kernel(cwd=str(folder))

    def until(self, is_awaited):
        """The kernel's messages, up to the first that is awaited."""
        messages = [self.client.get_iopub_msg(timeout=PATIENCE)]
        while not is_awaited(messages[-1]):
            messages.append(self.client.get_iopub_msg(timeout=PATIENCE))
        return messages

    def outputs_of(self, request):
        messages = self.until(
            lambda message: (
                message["parent_header"].get("msg_id") == request
                and message["content"].get("execution_state") == "idle"
            )
        )
        return [message["content"] for message in messages]

    def run(self, source):
        """What a cell prints. It must raise nothing, and warn of nothing."""
        outputs = self.outputs_of(self.client.execute(source))
        assert complaints(outputs) == []
        return "".join(output.get("text", "") for output in outputs).strip()

    def choose(self, control, index):
        state = {"method": "update", "state": {"index": index}, "buffer_paths": []}
        content = {"comm_id": control, "data": state}
        self.client.shell_channel.send(self.client.session.msg("comm_msg", content))

    def until_status(self, status, words):
        """The outputs, until a widget's status line has these words, or with None is empty."""

        def is_shown(message):
            content = message["content"]
            value = content.get("data", {}).get("state", {}).get("value")
            return content.get("comm_id") == status and (
                words in str(value) if words else value == ""
            )

        return [message["content"] for message in self.until(is_shown)]


def complaints(outputs):
    errors = [line for output in outputs for line in output.get("traceback", [])]
    return errors + [output["text"] for output in outputs if output.get("name") == "stderr"]


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    """Lesson 9, as far as its data."""
    running = Notebook(tmp_path_factory.mktemp("kernel"))
    try:
        for cell in [c for c in kernels.read("09_training").cells if c.cell_type == "code"][:2]:
            running.run(cell.source)
        yield running
    finally:
        running.manager.shutdown_kernel(now=True)


def stopped(notebook, callback):
    """The complaints of a fit that would take hours, and is stopped once it prints "now"."""
    fit = f"train(build(inputs), seen, seen_target, 10**6, callbacks=[{callback}])"
    request = notebook.client.execute(fit, stop_on_error=False)
    notebook.until(lambda message: "now" in message["content"].get("text", ""))
    notebook.manager.interrupt_kernel()
    return complaints(notebook.outputs_of(request))


@pytest.mark.parametrize("moment", ["on_train_begin", "on_epoch_end"])  # tracing, or stepping
def test_a_stopped_cell_says_one_line_and_the_next_fit_is_unharmed(notebook, moment):
    fit = "print(train(build(inputs), seen, seen_target, 1).history)"
    before = notebook.run(fit)
    callback = f"keras.callbacks.LambdaCallback({moment}=lambda *_: print('now', flush=True))"
    [line] = stopped(notebook, callback)
    assert line.startswith("Stopped")
    assert notebook.run(fit) == before


def test_a_stop_that_falls_into_a_finaliser_is_not_lost(notebook):
    notebook.run("""
import time
class Litter:
    def __del__(self):
        print("now", flush=True)
        for _ in range(1200):
            time.sleep(0.1)""")
    callback = "keras.callbacks.LambdaCallback(on_train_begin=lambda _: Litter())"
    [line] = stopped(notebook, callback)
    assert line.startswith("Stopped")


def test_a_stopped_widget_says_so_and_trains_again(notebook):
    notebook.run("widget = pictures.explore_faults(sales, held_out)")
    notebook.run("widget.controls['epochs'].options = [8, 10**6, 2]")
    ids = notebook.run("print(widget.controls['epochs'].model_id, widget.status.model_id)")
    control, status = ids.split()
    picture = notebook.run("print(hash(bytes(widget.picture.value)))")
    notebook.choose(control, 1)
    notebook.until_status(status, "Training")
    time.sleep(2)
    notebook.manager.interrupt_kernel()
    assert complaints(notebook.until_status(status, "Stopped early")) == []
    notebook.choose(control, 2)
    notebook.until_status(status, "Training")
    assert complaints(notebook.until_status(status, None)) == []
    assert notebook.run("print(hash(bytes(widget.picture.value)))") != picture
