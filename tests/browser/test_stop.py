"""`courselib lab` ends when it is told to, whatever its kernels are doing."""

import json
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import driver
import psutil
import pytest

# Jupyter settings that draw each launch out, so that a stop lands inside it.
SLOW_LAUNCHES = """
import asyncio, pathlib
from jupyter_client.provisioning import LocalProvisioner

async def launch_slowly(self, *arguments, launch=LocalProvisioner.launch_kernel, **options):
    connection = await launch(self, *arguments, **options)
    pathlib.Path(f"{self.pid}.launched").touch()
    await asyncio.sleep(1)
    return connection

LocalProvisioner.launch_kernel = launch_slowly
"""


@pytest.mark.parametrize("action", ["/api/kernels", "/api/kernels/{id}/restart"], ids=["start", "restart"])
def test_lab_stops_in_the_middle_of_a_second_launch_and_leaves_nothing(action, tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/jupyter_server_config.py").write_text(SLOW_LAUNCHES, encoding="utf-8")
    with driver.serve("lab", "course", home=tmp_path) as address:
        server = urlsplit(address)
        with closing(HTTPConnection(server.netloc, timeout=driver.PATIENCE)) as connection:
            connection.request("POST", f"/api/kernels?{server.query}")
            running = json.load(connection.getresponse())
            connection.request("POST", f"{action.format_map(running)}?{server.query}")
            deadline = time.monotonic() + driver.PATIENCE
            while len(list(tmp_path.glob("*.launched"))) < 2:
                assert time.monotonic() < deadline
                time.sleep(0.02)
    assert [mark for mark in tmp_path.glob("*.launched") if psutil.pid_exists(int(mark.stem))] == []
    assert list(tmp_path.glob("runtime/kernel-*.json")) == []
