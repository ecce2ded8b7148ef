"""Launch JupyterLab for a student: offline, with little logging and with frequent autosaves."""

import signal
from pathlib import Path

from ipykernel.kernelspec import RESOURCES, get_kernel_dict
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpec, KernelSpecManager
from jupyter_server.serverapp import ServerApp
from jupyterlab.labapp import LabApp

from normlab.course import preload


class LessonKernelSpecManager(KernelSpecManager):
    """Run the default kernel in normlab's own interpreter, with the extension `preload`."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        if kernel_name != NATIVE_KERNEL_NAME:
            return super().get_kernel_spec(kernel_name)
        kernel = get_kernel_dict(extra_arguments=[f"--ext={preload.__name__}"])
        return KernelSpec(resource_dir=RESOURCES, **kernel)


EXTENSIONS_DIRECTORY = Path(__file__).parent / "assets" / "jupyterlab"  # the autosave extension
SHUTDOWN_DELAY = 5  # seconds in which the browser can still save after Ctrl-C
SERVER_ARGUMENTS = [
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=",
    "--LabApp.extension_manager=readonly",
    f"--LabApp.extra_labextensions_path={EXTENSIONS_DIRECTORY}",
    "--ServerApp.log_level=ERROR",  # the URL is still printed
    "--ServerApp.allow_root=True",  # for containers; the URL still needs its token
    "--KernelManager.transport_encryption=auto",  # otherwise each kernel logs a warning
    f"--ServerApp.kernel_spec_manager_class={__name__}.{LessonKernelSpecManager.__name__}",
]


def launch_jupyterlab(directory: Path, notebook: Path | None) -> None:
    """Serve `directory` until the server is shut down, and open `notebook` if it is not None."""
    arguments = [f"--ServerApp.root_dir={directory.resolve()}", *SERVER_ARGUMENTS]
    if notebook:
        arguments.append(f"--LabApp.default_url=/lab/tree/{notebook.name}")
    print("Opening JupyterLab. It saves as you type. To stop it, press Ctrl-C here.", flush=True)
    server = LabApp.initialize_server(arguments)
    loop = server.io_loop.asyncio_loop
    signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(_stop_after_delay, server))
    server.start()


def _stop_after_delay(server: ServerApp) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Jupyter users often press Ctrl-C twice
    print(f"\nStopping in {SHUTDOWN_DELAY} seconds, so that your changes are saved.", flush=True)
    server.io_loop.call_later(SHUTDOWN_DELAY, server.stop)
