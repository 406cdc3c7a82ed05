"""These fixtures need the gyrogym program on PATH, and a python3 there that has Gymnasium."""

import json
import subprocess

import pytest


class Program:
    def start(self, line, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "errors": "replace"}
        return subprocess.Popen(["gyrogym", "--json", *line.split()], **pipes | options)

    def __call__(self, line, status=0):
        """Return the result, and keep what it said besides."""
        process = self.start(line)
        out, self.said = process.communicate(timeout=300)
        assert process.returncode == status, self.said
        return json.loads(out) if out else None


@pytest.fixture
def program(tmp_path, monkeypatch):
    """The command line, in an empty folder, with no way to import the installed package."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    return Program()
