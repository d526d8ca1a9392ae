#!/usr/bin/env python3
"""Make the two small Ollama models that the tests use, from their files on Hugging Face.

Usage: ollama_models.py TOOLS, where TOOLS/ollama holds the program. The models go to
TOOLS/ollama-models.
"""

import hashlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener, urlopen

HUB = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
COMMON = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
MODELS = {
    "minilm": (
        "sentence-transformers/all-MiniLM-L6-v2",
        [*COMMON, "modules.json", "1_Pooling/config.json"],
    ),
    "smollm": ("HuggingFaceTB/SmolLM2-135M-Instruct", COMMON),
}


def post(url: str, data: bytes) -> None:
    with build_opener(ProxyHandler({})).open(Request(url, data), timeout=300) as response:
        response.read()


def create(api: str, name: str, repository: str, files: list[str]) -> None:
    """Use the API, because `ollama create` leaves out the pooling file in its subfolder."""
    digests = {}
    for file in files:
        with urlopen(f"{HUB}/{repository}/resolve/main/{file}", timeout=300) as response:
            data = response.read()
        digests[file] = f"sha256:{hashlib.sha256(data).hexdigest()}"
        post(f"{api}/blobs/{digests[file]}", data)
    post(f"{api}/create", json.dumps({"model": name, "files": digests, "stream": False}).encode())


def wait_for(port: int) -> None:
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    sys.exit("ollama did not start")


def main(tools: Path) -> None:
    folder = tools / "ollama-models"
    missing = {name: model for name, model in MODELS.items() if not any(folder.glob(f"manifests*/**/{name}"))}
    if not missing:
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_MODELS": str(folder), "OLLAMA_NO_CLOUD": "1"}
        quiet = subprocess.DEVNULL
        with subprocess.Popen([tools / "ollama/bin/ollama", "serve"], env=env, stdout=quiet, stderr=quiet) as server:
            try:
                wait_for(port)
                for name, (repository, files) in missing.items():
                    create(f"http://127.0.0.1:{port}/api", name, repository, files)
            finally:
                server.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
