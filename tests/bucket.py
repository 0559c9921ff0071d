"""An S3 server on loopback: SeaweedFS."""

import json
import secrets
import subprocess
from contextlib import suppress
from urllib.parse import quote

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.mail_server import free_port
from tests.service import eventually

_PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]


class Bucket:
    def __init__(self, program, folder):
        self._program, self._folder, self._port = program, folder, free_port()
        self._secret = f"a/{secrets.token_hex(12)}+"
        self.url = f"http://occam:{quote(self._secret, '')}@127.0.0.1:{self._port}/files/site"
        self._client = boto3.client(
            "s3",
            endpoint_url=f"http://127.0.0.1:{self._port}",
            aws_access_key_id="occam",
            aws_secret_access_key=self._secret,
            config=Config(proxies={}, retries={"total_max_attempts": 1}),
        )

    def start(self):
        self._folder.mkdir()
        credentials = [{"accessKey": "occam", "secretKey": self._secret}]
        identity = {"name": "occam", "credentials": credentials, "actions": ["Admin"]}
        (config := self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        flags = {name: free_port() for name in [*_PORTS, "s3.port.grpc"]} | {
            "dir": self._folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 100,
            "volume.minFreeSpace": 0,
            "s3": "true",
            "s3.config": config,
            "s3.port": self._port,
            "s3.port.iceberg": 0,
        }
        self._command = [self._program, "server", *(f"-{name}={x}" for name, x in flags.items())]
        self.resume()

    def resume(self):
        with (self._folder / "log.txt").open("a") as log:
            self._process = subprocess.Popen(
                self._command, cwd=self._folder, stdout=log, stderr=log
            )
        eventually(self._takes_files)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def names(self):
        found = self._client.list_objects_v2(Bucket="files", Prefix="site/").get("Contents", [])
        return {each["Key"].removeprefix("site/") for each in found}

    def empty(self):
        for name in self.names():
            self._client.delete_object(Bucket="files", Key=f"site/{name}")

    def _takes_files(self):
        with suppress(BotoCoreError, ClientError):
            self._client.create_bucket(Bucket="files")
        with suppress(BotoCoreError, ClientError):
            return self._client.put_object(Bucket="files", Key="another-programs", Body=b"x" * 9999)
