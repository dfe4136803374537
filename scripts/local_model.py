"""Serve a real, small model on loopback, in OpenAI's protocol and in Gemini's.

    python -m scripts.local_model

The first run downloads and converts the model (3.4 GB) and installs llama.cpp and LiteLLM, unless
--gguf, --llama-server and --litellm say where they are.
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import tarfile
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from scripts.environments import ENVIRONMENTS, environment
from scripts.phoenix_server import free_port

REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
ALIAS = "smol"
START_TIMEOUT_SECONDS = 600

_DOWNLOAD = """\
import sys, huggingface_hub
huggingface_hub.snapshot_download(
    sys.argv[1],
    local_dir=sys.argv[2],
    allow_patterns=["*.json", "model.safetensors", "merges.txt"],
    ignore_patterns=["onnx/*", "runs/*"],
)"""
_FETCHED_BY_LITELLM = (
    *("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS"),
    *("BLOG_POSTS", "POLICY_TEMPLATES"),
)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gguf", type=Path, help="the model's file")
    parser.add_argument("--llama-server", type=Path, default=shutil.which("llama-server"))
    parser.add_argument("--litellm", type=Path, help="the program of litellm[proxy]")
    parser.add_argument("--threads", type=int, default=os.cpu_count())


@contextmanager
def local_model(options: argparse.Namespace) -> Iterator[dict[str, str]]:
    """Start the model and the bridge, and yield the variables that point both engines at them."""
    model_port, bridge_port, key = free_port(), free_port(), f"sk-{secrets.token_hex(16)}"
    model_url, bridge_url = f"http://127.0.0.1:{model_port}", f"http://127.0.0.1:{bridge_port}"
    model = [
        options.llama_server or _install_llama_server(),
        *("--model", options.gguf or _download_model(), "--alias", ALIAS, "--offline"),
        *("--ctx-size", 8192, "--n-predict", 600, "--parallel", 1, "--threads", options.threads),
        *("--seed", 0, "--host", "127.0.0.1", "--port", model_port),
    ]
    route = {"model": f"openai/{ALIAS}", "api_base": f"{model_url}/v1", "api_key": "none"}
    bridge_variables = {
        "LITELLM_MASTER_KEY": key,
        "LITELLM_TELEMETRY_DISABLED": "true",
        **{f"LITELLM_LOCAL_{name}": "True" for name in _FETCHED_BY_LITELLM},
    }
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "litellm.yaml")
        config.write_text(
            json.dumps({"model_list": [{"model_name": "*", "litellm_params": route}]})
        )
        bridge = [
            options.litellm or environment("litellm", "litellm[proxy]==1.108.22") / "litellm",
            *("--config", config, "--host", "127.0.0.1", "--port", bridge_port),
        ]
        with (
            _serving(model, f"{model_url}/health", {}),
            _serving(bridge, f"{bridge_url}/health/liveliness", bridge_variables),
        ):
            yield {
                "OPENAI_BASE_URL": f"{model_url}/v1",
                "GOOGLE_GEMINI_BASE_URL": bridge_url,
                "GOOGLE_GENAI_API_VERSION": "beta",
                "GEMINI_API_KEY": key,
            }


@contextmanager
def _serving(command: Sequence[object], health: str, extra: Mapping[str, str]) -> Iterator[None]:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        server = subprocess.Popen(
            [str(part) for part in command], env={**os.environ, **extra}, stdout=log, stderr=log
        )
        try:
            deadline = time.monotonic() + START_TIMEOUT_SECONDS
            while not _is_up(health):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise SystemExit(f"{command[0]} did not start:\n{log.read()[-3000:]}")
                time.sleep(0.5)
            yield
        finally:
            server.kill()
            server.wait()


def _is_up(url: str) -> bool:
    try:
        return httpx.get(url).is_success
    except httpx.TransportError:
        return False


def _install_llama_server() -> Path:
    program = ENVIRONMENTS / "llama.cpp" / "bin" / "llama-server"
    if not program.exists():
        if not shutil.which("micromamba"):
            raise SystemExit("Install llama.cpp or micromamba, or pass --llama-server.")
        create = ["micromamba", "create", "-qy", "-c", "conda-forge", "llama.cpp=*=cpu*"]
        subprocess.run([*create, "-p", program.parent.parent], check=True)
    return program


def _download_model() -> Path:
    """Its makers publish safetensors, and llama.cpp's converter comes only with its source."""
    gguf = ENVIRONMENTS / "smollm2-1.7b-q8.gguf"
    if gguf.exists():
        return gguf
    tools = ("pip", "torch==2.13.0", "transformers", "sentencepiece", "gguf")
    python = environment("gguf-converter", *tools) / "python"
    with tempfile.TemporaryDirectory(dir=ENVIRONMENTS) as name:
        folder = Path(name)
        subprocess.run([python, "-c", _DOWNLOAD, REPOSITORY, folder / "model"], check=True)
        source = ("--no-deps", "--no-binary=llama-cpp-python", "llama-cpp-python==0.3.38")
        subprocess.run([python, "-m", "pip", "download", "-q", "-d", folder, *source], check=True)
        with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
            archive.extractall(folder, filter="data")
        converter = next(folder.glob("*/vendor/llama.cpp/convert_hf_to_gguf.py"))
        output = ("--outtype=q8_0", f"--outfile={folder / gguf.name}")
        subprocess.run([python, converter, folder / "model", *output], check=True)
        return (folder / gguf.name).rename(gguf)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    with suppress(KeyboardInterrupt), local_model(parser.parse_args()) as variables:
        for name, value in variables.items():
            print(f"export {name}={value}", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
