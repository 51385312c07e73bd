"""A real `transformers serve`, which ignores `logprobs` and `response_format`."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

from tests.helpers.projects import wait_for

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRAIN = [("I loved it.", "good"), ("A waste.", "bad"), ("Lovely!", "good"), ("Awful.", "bad")]
TEST = [("A wonderful film.", "good"), ("Dull and ugly.", "bad"), ("Great fun.", "good")]


@pytest.fixture
def served(unavailable):
    try:
        folder = snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    except OSError as error:
        unavailable(str(error))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    command = [Path(sys.executable).with_name("transformers"), "serve", folder]
    command += ["--host", address[0], "--port", str(address[1]), "--dtype", "float32"]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}

    def listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    with subprocess.Popen(command, env=os.environ | offline) as process:
        try:
            wait_for(listening, 300)
            yield {"model": folder, "base_url": f"http://127.0.0.1:{address[1]}/v1"}
        finally:
            process.kill()


def test_a_run_without_probabilities(project, served):
    for split, rows in {"train": TRAIN, "dev": TEST[:1], "test": TEST}.items():
        project.write_split(split, rows)
    smol = {"plugin": "llm", "shots": 4, "max_tokens": 6, **served}
    results = project.run({"smol": smol}, metrics=["accuracy", "unanswered", "log_loss"])
    (model,) = results.dataset().classifiers
    assert model.failure is None
    scores = model.splits["test"].scores
    assert scores["unanswered"].value < 1 and scores["log_loss"].value is None
    assert model.cost.input_tokens > 50 and model.cost.spent == 0
