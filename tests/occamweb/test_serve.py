import socket
import stat
import subprocess
import urllib.error
import urllib.request

import pytest

from tests.service import OCCAM, Service


@pytest.mark.slow
def test_the_site_is_private_by_default(tmp_path):
    with Service(tmp_path) as service:
        local = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"Data File" in local.open(service.url).read()
        with pytest.raises(urllib.error.HTTPError, match="400"):
            local.open(urllib.request.Request(service.url, headers={"Host": "rebound.example"}))
    for path in (tmp_path / "data", *(tmp_path / "data").iterdir()):
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [*OCCAM, "serve", "--port", str(taken.getsockname()[1])]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("Choose another with --port.\n")
