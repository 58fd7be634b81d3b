"""A Harbor environment on bubblewrap, for machines without Docker. It never has a network.

It follows a Dockerfile's COPY lines. In place of the base image it shows the host's system
folders and a Python with no packages, but for mpmath where the Dockerfile installs that.
"""

import asyncio
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import mpmath
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities


class Bubblewrap(BaseEnvironment):
    @staticmethod
    def type():
        return "bubblewrap"

    @property
    def capabilities(self):
        return EnvironmentCapabilities(disable_internet=True, dynamic_network_policy=True)

    async def _apply_network_policy(self, network_policy):
        """Having no network is within every policy."""

    def _validate_definition(self):
        self.dockerfile = (self.environment_dir / "Dockerfile").read_text()

    async def start(self, force_build):
        self.root = Path(tempfile.mkdtemp(prefix="harbor-root-"))
        for folder in ("app", "tmp", "logs/agent", "logs/verifier", "logs/artifacts"):
            (self.root / folder).mkdir(parents=True)
        for line in self.dockerfile.splitlines():
            if line.startswith("COPY "):
                _, source, target = line.split()
                await self.upload_dir(self.environment_dir / source, target)

    async def stop(self, delete):
        shutil.rmtree(self.root, ignore_errors=True)

    def _inside(self, path):
        return self.root / str(path).lstrip("/")

    async def upload_file(self, source_path, target_path):
        _copy(source_path, self._inside(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self._inside(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        _copy(self._inside(source_path), Path(target_path))

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self._inside(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        options = ["--unshare-all", "--die-with-parent", "--bind", self.root, "/", "--dev", "/dev"]
        for folder in ("/usr", "/bin", "/lib", "/lib64", sys.base_prefix):
            options += ["--ro-bind-try", folder, folder]
        packages = Path(sysconfig.get_path("purelib", vars={"base": sys.base_prefix}))
        if packages.exists():
            options += ["--tmpfs", packages]
        if f"mpmath=={mpmath.__version__}" in self.dockerfile:
            options += ["--ro-bind", mpmath.__path__[0], packages / "mpmath"]
        options += ["--chdir", cwd or self.task_env_config.workdir or "/"]
        process = await asyncio.create_subprocess_exec(
            shutil.which("bwrap"),
            *options,
            *("bash", "-c", command),
            env={"PATH": f"{sys.base_prefix}/bin:/usr/bin:/bin", **(self._merge_env(env) or {})},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        out, err = await asyncio.wait_for(process.communicate(), timeout_sec)
        return ExecResult(stdout=out.decode(), stderr=err.decode(), return_code=process.returncode)


def _copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
